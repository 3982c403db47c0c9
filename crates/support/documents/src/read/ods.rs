//! The cells of an OpenDocument sheet. Beside its value, each cell holds the text that was on the
//! screen. Spreadsheet libraries give the value, so we take that text from the XML.

use super::sheet::Workbook;
use crate::format::{Format, HAS_A_PASSWORD};
use anyhow::{Context, Result, ensure};
use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};
use std::io::{BufReader, Cursor, Read};
use zip::ZipArchive;

pub fn read(bytes: &[u8]) -> Result<String> {
    let damaged = || Format::OpenDocumentSheet.is_damaged();
    let mut archive = ZipArchive::new(Cursor::new(bytes)).with_context(damaged)?;
    let mut manifest = String::new();
    let file = archive
        .by_name("META-INF/manifest.xml")
        .with_context(damaged)?;
    file.take(1 << 20)
        .read_to_string(&mut manifest)
        .with_context(damaged)?;
    ensure!(!manifest.contains("encryption-data"), HAS_A_PASSWORD);

    let content = archive.by_name("content.xml").with_context(damaged)?;
    let mut xml = Reader::from_reader(BufReader::new(content));
    xml.config_mut().expand_empty_elements = true;
    let mut sheets = Sheets::default();
    let mut buffer = Vec::new();
    loop {
        match xml.read_event_into(&mut buffer).with_context(damaged)? {
            Event::Start(tag) => sheets.start(&tag),
            Event::End(tag) if tag.name().as_ref() == "office:spreadsheet" => {
                return sheets.workbook.finish();
            }
            Event::End(tag) => sheets.end(tag.name().as_ref())?,
            Event::Text(text) => sheets.add_text(&text),
            Event::GeneralRef(name) => {
                sheets.add_text(&unescape(&format!("&{};", &*name)).with_context(damaged)?)
            }
            Event::Eof => return None.with_context(damaged),
            _ => {}
        }
        buffer.clear();
    }
}

/// Where we are in the XML. Equal rows or cells in a row are stored once, with a count.
#[derive(Default)]
struct Sheets {
    workbook: Workbook,
    style: String,
    hidden_styles: Vec<String>,
    name: String,
    is_hidden: bool,
    row: u32,
    row_count: u32,
    column: u32,
    column_count: u32,
    text: String,
    is_in_a_paragraph: bool,
    is_in_a_comment: bool,
}

impl Sheets {
    fn start(&mut self, tag: &BytesStart) {
        let count = |name| attribute(tag, name).parse().unwrap_or(1_u32);
        match tag.name().as_ref() {
            "style:style" => self.style = attribute(tag, "style:name"),
            "style:table-properties" if attribute(tag, "table:display") == "false" => {
                self.hidden_styles.push(self.style.clone());
            }
            "table:table" => {
                self.name = attribute(tag, "table:name");
                self.is_hidden = self
                    .hidden_styles
                    .contains(&attribute(tag, "table:style-name"));
                self.row = 0;
            }
            "table:table-row" => {
                self.row_count = count("table:number-rows-repeated");
                self.column = 0;
            }
            "table:table-cell" | "table:covered-table-cell" => {
                self.column_count = count("table:number-columns-repeated");
                self.text.clear();
            }
            "office:annotation" => self.is_in_a_comment = true,
            "text:p" => self.is_in_a_paragraph = true,
            "text:s" | "text:tab" => self.add_text(" "),
            "text:line-break" => self.add_text("\n"),
            _ => {}
        }
    }

    fn end(&mut self, name: &str) -> Result<()> {
        match name {
            "table:table" => self.workbook.end_sheet(&self.name, self.is_hidden)?,
            "table:table-row" => self.row = self.row.saturating_add(self.row_count),
            "table:table-cell" | "table:covered-table-cell" => self.end_cell()?,
            "office:annotation" => self.is_in_a_comment = false,
            "text:p" => {
                self.add_text("\n");
                self.is_in_a_paragraph = false;
            }
            _ => {}
        }
        Ok(())
    }

    fn add_text(&mut self, text: &str) {
        if self.is_in_a_paragraph && !self.is_in_a_comment {
            self.text += text;
        }
    }

    fn end_cell(&mut self) -> Result<()> {
        let columns = self.column..self.column.saturating_add(self.column_count);
        self.column = columns.end;
        // A sheet usually ends with one empty cell that is repeated a billion times.
        if self.text.trim().is_empty() || columns.is_empty() {
            return Ok(());
        }
        for row in self.row..self.row.saturating_add(self.row_count) {
            for column in columns.clone() {
                self.workbook.add_cell(row, column, &self.text)?;
            }
        }
        Ok(())
    }
}

/// It is empty if the tag has no such attribute.
fn attribute(tag: &BytesStart, name: &str) -> String {
    let found = tag.try_get_attribute(name).ok().flatten();
    let value = found.and_then(|found| Some(unescape(&found.value).ok()?.into_owned()));
    value.unwrap_or_default()
}
