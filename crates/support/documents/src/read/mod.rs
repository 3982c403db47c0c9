//! A document as text. This runs in the worker.
//!
//! The text looks like Markdown, but it has no marks for bold or italics, and no escapes. Those would
//! come between the letters of a word, and a search would miss it.
//!
//! * `prose`: Word and PowerPoint.
//! * `excel`, `ods`: the cells of a workbook. `sheet` lays them out, and `numbers` formats them.
//! * `pdf`: a PDF's pages.

mod excel;
mod numbers;
mod ods;
mod pdf;
mod prose;
mod sheet;

use crate::format::{Container, Format, HAS_A_PASSWORD, MAX_UNPACKED_MIB, check_container};
use anyhow::{Context, Result, anyhow, bail, ensure};
use office_oxide::options::ParseOptions;
use office_oxide::{Document, DocumentFormat};
use std::io::Cursor;
use text::one_line;

const MAX_TEXT_MIB: usize = 32;

/// Never returns an empty text: a model would conclude that the document says nothing.
pub fn read(extension: &str, bytes: Vec<u8>) -> Result<String> {
    let format = Format::with_extension(extension).context("its format is not known")?;
    ensure!(
        !bytes.is_empty(),
        "it is empty, with 0 bytes. Ask the user for the file again"
    );
    let text = match (format, check_container(&bytes, format)?) {
        (Format::Pdf, _) => pdf::read(&bytes)?,
        (Format::OpenDocumentSheet, _) => ods::read(&bytes)?,
        // Many business programs export HTML or tabs under this name, since Excel opens those too.
        (_, Container::None) if extension == "xls" && text::encoding_of(&bytes).is_some() => {
            text::decode(&bytes).to_string()
        }
        (_, Container::None) => bail!(format.is_damaged()),
        (_, container) => read_office(bytes, format, container)?,
    };
    ensure!(!text.trim().is_empty(), "it holds no text");
    check_length(&text)?;
    Ok(text.trim_end().to_owned() + "\n")
}

fn check_length(text: &str) -> Result<()> {
    ensure!(
        text.len() <= MAX_TEXT_MIB << 20,
        "it has more than {MAX_TEXT_MIB} MiB of text, which is the limit. Ask the user for a smaller part of it"
    );
    Ok(())
}

fn read_office(bytes: Vec<u8>, format: Format, container: Container) -> Result<String> {
    let kind = match (format, container) {
        (Format::Word, Container::Zip) => DocumentFormat::Docx,
        (Format::Word, _) => DocumentFormat::Doc,
        (Format::Excel, Container::Zip) => DocumentFormat::Xlsx,
        (Format::Excel, _) => DocumentFormat::Xls,
        (_, Container::Zip) => DocumentFormat::Pptx,
        (_, _) => DocumentFormat::Ppt,
    };
    let mut options = ParseOptions::default();
    options.limits.package_bytes = MAX_UNPACKED_MIB << 20;
    let bytes: std::sync::Arc<[u8]> = bytes.into();
    let parsed = Document::from_reader_with(Cursor::new(bytes.clone()), kind, &options);
    let document = parsed.map_err(|error| match error.to_string() {
        words if words.contains("encrypted") => anyhow!(HAS_A_PASSWORD),
        words => anyhow!("{} ({})", format.is_damaged(), one_line(&words, 150)),
    })?;

    // The parser goes on past damage. To return what it got would pass a part off as the whole.
    if let Some(loss) = first_loss(&document) {
        bail!("{} ({})", format.is_damaged(), one_line(&loss, 150));
    }
    match (document.as_xlsx(), document.as_xls()) {
        (Some(workbook), _) => excel::read_xlsx(workbook),
        (_, Some(workbook)) => excel::read_xls(workbook, &bytes),
        _ => prose::read(&document.to_ir(), format),
    }
}

/// What the parser could not read, if anything. The library's `damage` lays out the whole document to
/// find that out, which for a workbook takes several times the memory of reading it.
fn first_loss(document: &Document) -> Option<String> {
    if let Some(workbook) = document.as_xlsx() {
        let mut parts = workbook
            .unreadable_sheets
            .iter()
            .chain(&workbook.unreadable_parts);
        let cut_short = workbook
            .worksheets
            .iter()
            .find_map(|sheet| sheet.damage.clone());
        return parts.next().map(|(_, cause)| cause.clone()).or(cut_short);
    }
    if let Some(workbook) = document.as_xls() {
        return workbook.truncated().then(|| workbook.notices().join(" "));
    }
    let loss = document
        .damage()
        .into_iter()
        .find(|damage| damage.is_loss());
    loss.map(|loss| loss.detail)
}

/// A cell's text on one line, so that a row stays one line and its bars stay its own.
fn in_a_cell(text: &str) -> String {
    text.trim()
        .replace('|', "\\|")
        .replace("\r\n", "\n")
        .replace(['\n', '\r'], "<br>")
}
