//! A PDF's pages. A PDF has no paragraphs and no tables, only pieces of text and where each is drawn.
//!
//! The library can guess at tables, but a wrong guess moves a figure to another row, or drops it. So we
//! take its pieces, and keep each where it stands: a table comes out as columns that line up.

use crate::format::{Format, HAS_A_PASSWORD};
use anyhow::{Result, anyhow, ensure};
use pdf_inspector::extractor::{PositionFrame, extract_text_with_positions_mem_in_frame};
use pdf_inspector::types::{ItemType, TextItem};
use pdf_inspector::{
    OCR_REASON_SUSPECTED_GARBLED_TEXT, PdfError, RegionText, classify_pdf_mem,
    extract_text_in_regions_mem,
};
use unicode_width::UnicodeWidthStr;

const NO_TEXT: &str = "[This page has no text. It may be a scan or a drawing.]";
const FROM_A_SCAN: &str =
    "[This page is a scan. A program has recognised its text, and may have made mistakes.]";
const GARBLED: &str =
    "[This page's fonts may not say which letters they draw, so its text may be wrong.]";

const MAX_PAGES: u32 = 2000;
const WHOLE_PAGE: [f32; 4] = [0.0, 0.0, 20_000.0, 20_000.0];
const MAX_COLUMN: usize = 200;
/// A line whose letters are this many times the usual size is a heading.
const HEADING_SCALE: f32 = 1.15;

pub fn read(bytes: &[u8]) -> Result<String> {
    let count = classify_pdf_mem(bytes).map_err(explain)?.page_count;
    ensure!(count > 0, Format::Pdf.is_damaged());
    ensure!(
        count <= MAX_PAGES,
        "it has {count} pages, and the limit is {MAX_PAGES}. Ask the user for a smaller part of it"
    );
    let mut pieces = extract_text_with_positions_mem_in_frame(bytes, None, PositionFrame::Display)
        .map_err(explain)?;
    pieces.retain(|piece| {
        matches!(piece.item_type, ItemType::Text | ItemType::FormField)
            && !piece.text.trim().is_empty()
    });
    let usual_size = usual_size(&pieces);

    // This second reading finds the invisible text that a scanner lays over its picture.
    let whole_pages: Vec<_> = (0..count).map(|page| (page, vec![WHOLE_PAGE])).collect();
    let second_readings = extract_text_in_regions_mem(bytes, &whole_pages).map_err(explain)?;

    let mut text = String::new();
    let mut has_text = false;
    for (second, number) in second_readings.iter().zip(1..) {
        let on_page: Vec<&TextItem> = pieces.iter().filter(|piece| piece.page == number).collect();
        let page = text_of_page(&on_page, second.regions.first(), usual_size);
        has_text |= page.is_some();
        text += &format!(
            "[Page {number} of {count}]\n{}\n\n",
            page.as_deref().unwrap_or(NO_TEXT)
        );
    }
    ensure!(
        has_text,
        "it has no text, so it is probably scanned. Ask the user for its pages as PNG or JPEG files, or for the original"
    );
    Ok(text)
}

fn explain(error: PdfError) -> anyhow::Error {
    match error {
        PdfError::Encrypted => anyhow!(HAS_A_PASSWORD),
        _ => anyhow!(Format::Pdf.is_damaged()),
    }
}

/// The size of most of the letters.
fn usual_size(pieces: &[TextItem]) -> f32 {
    let mut sizes: Vec<f32> = pieces
        .iter()
        .flat_map(|piece| piece.text.chars().map(|_| piece.font_size))
        .collect();
    sizes.sort_by(f32::total_cmp);
    sizes.get(sizes.len() / 2).copied().unwrap_or(0.0).max(1.0)
}

fn text_of_page(
    pieces: &[&TextItem],
    second_reading: Option<&RegionText>,
    usual_size: f32,
) -> Option<String> {
    if pieces.is_empty() {
        let recognised = second_reading
            .filter(|reading| !reading.needs_ocr)?
            .text
            .lines();
        let lines: Vec<&str> = recognised
            .filter(|line| !line.starts_with("[Image") && !line.trim().is_empty())
            .collect();
        return (!lines.is_empty()).then(|| format!("{FROM_A_SCAN}\n{}", lines.join("\n")));
    }

    let mut lines = Vec::new();
    let reason = second_reading.and_then(|reading| reading.ocr_reason.as_deref());
    if reason == Some(OCR_REASON_SUSPECTED_GARBLED_TEXT) {
        lines.push(GARBLED.to_owned());
    }
    // The pieces stay in the order in which they are drawn. That is nearly always the order of reading,
    // even on a page with two columns.
    let left_edge = pieces.iter().map(|piece| piece.x).fold(f32::MAX, f32::min);
    let is_one_line =
        |a: &&TextItem, b: &&TextItem| (a.y - b.y).abs() < a.font_size.max(b.font_size) / 2.0;
    for line in pieces.chunk_by(is_one_line) {
        let text = text_of_line(line, left_edge, usual_size);
        let is_heading = line
            .iter()
            .all(|piece| piece.font_size > usual_size * HEADING_SCALE);
        lines.push(if is_heading {
            format!("## {}", text.trim_start())
        } else {
            text
        });
    }
    Some(lines.join("\n"))
}

/// Pieces that touch are one word. A piece that stands apart is put in the column where it is drawn.
fn text_of_line(pieces: &[&TextItem], left_edge: f32, usual_size: f32) -> String {
    let mut pieces = pieces.to_vec();
    pieces.sort_by(|a, b| a.x.total_cmp(&b.x));
    let mut text = String::new();
    let mut end = left_edge;
    for piece in pieces {
        let gap = (piece.x - end) / piece.font_size.max(1.0);
        if gap > 1.0 {
            // A letter is about half as wide as it is high.
            let column = (((piece.x - left_edge) / (usual_size / 2.0)) as usize).min(MAX_COLUMN);
            text += &" ".repeat(column.saturating_sub(text.width()).max(2));
        } else if gap > 0.15 && !text.ends_with(' ') && !piece.text.starts_with(' ') {
            text.push(' ');
        }
        if piece.is_strikeout {
            text += &format!("~~{}~~", piece.text);
        } else {
            text += &piece.text;
        }
        end = piece.x + piece.width;
    }
    text.trim_end().to_owned()
}
