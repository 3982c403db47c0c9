//! The cells of an Excel workbook, in either of its formats. The library's own text of a cell shows a
//! time as a fraction and drops the zeros of `007`, so we take its values, and format them ourselves.

use super::numbers::Formats;
use super::sheet::Workbook;
use anyhow::Result;
use office_oxide::cfb::CfbReader;
use office_oxide::xls::{self, XlsDocument};
use office_oxide::xlsx::{Cell, CellRef, CellValue, SheetState, XlsxDocument};
use std::collections::HashMap;
use std::io::Cursor;

pub fn read_xlsx(file: &XlsxDocument) -> Result<String> {
    let codes = file
        .styles
        .as_ref()
        .map(|styles| styles.number_formats.clone());
    let mut formats = Formats::new(codes.unwrap_or_default(), file.workbook.date1904);
    let mut workbook = Workbook::default();
    for sheet in &file.worksheets {
        for cell in sheet.rows.iter().flat_map(|row| &row.cells) {
            let CellRef { row, col } = cell.reference;
            workbook.add_cell(row, col, &text_of(cell, file, &mut formats))?;
        }
        workbook.end_sheet(&sheet.name, sheet.state != SheetState::Visible)?;
        for comment in sheet.comments.iter() {
            workbook.add_comment(&comment.cell_ref, &comment.text);
        }
    }
    workbook.finish()
}

fn text_of(cell: &Cell, file: &XlsxDocument, formats: &mut Formats) -> String {
    match &cell.value {
        // A program that writes a formula may leave its result for Excel to work out. That looks just
        // like a result that is an empty text.
        CellValue::String(text) if text.is_empty() => without_result(cell),
        CellValue::Number(number) => {
            let style = file.styles.as_ref().zip(cell.style_index);
            let id = style.and_then(|(styles, index)| styles.number_format_id_for(index));
            formats.show(*number, id.unwrap_or(0))
        }
        CellValue::SharedString(index) => {
            file.shared_strings.get(*index).unwrap_or_default().into()
        }
        CellValue::String(text) | CellValue::Error(text) => text.clone(),
        CellValue::Boolean(is_true) => is_true.to_string().to_uppercase(),
        CellValue::Date(date) => date.to_iso_string(),
        _ => without_result(cell),
    }
}

fn without_result(cell: &Cell) -> String {
    // A formula that can give `""` has probably been calculated, and the person sees an empty cell.
    let formula = cell.formula().filter(|formula| !formula.contains("\"\""));
    formula.map_or(String::new(), |formula| {
        format!("={formula} (not calculated)")
    })
}

pub fn read_xls(file: &XlsDocument, bytes: &[u8]) -> Result<String> {
    let mut styles = OldStyles::read(bytes);
    let mut workbook = Workbook::default();
    for sheet in &file.sheets {
        for (row, values) in sheet.rows.iter().enumerate() {
            for (column, value) in values.iter().enumerate() {
                let style = sheet.xf.get(row).and_then(|styles| styles.get(column));
                let text = match (value, &mut styles, style) {
                    (xls::CellValue::Number(number), Some(styles), Some(style)) => {
                        styles.show(*number, *style)
                    }
                    _ => sheet.display_text(row, column).unwrap_or_default().into(),
                };
                workbook.add_cell(row as u32, column as u32, &text)?;
            }
        }
        workbook.end_sheet(&sheet.name, sheet.hidden)?;
        for comment in &sheet.comments {
            let cell = format!(
                "{}{}",
                CellRef::col_name(comment.col.into()),
                u32::from(comment.row) + 1
            );
            workbook.add_comment(&cell, &comment.text);
        }
    }
    workbook.finish()
}

/// The number formats of an `.xls`, which the library keeps to itself.
struct OldStyles {
    formats: Formats,
    /// For each style, the id of its format.
    format_ids: Vec<u32>,
}

impl OldStyles {
    /// The file is a list of records, each with a type, a length and that many bytes. The numbers
    /// here are from Microsoft's [MS-XLS]. Returns `None` for a file from before Excel 97.
    fn read(bytes: &[u8]) -> Option<Self> {
        const END_OF_SETTINGS: u16 = 0x000A;
        const DATE_SYSTEM: u16 = 0x0022;
        const STYLE: u16 = 0x00E0;
        const FORMAT: u16 = 0x041E;

        let stream = CfbReader::new(Cursor::new(bytes))
            .ok()?
            .open_stream("Workbook")
            .ok()?;
        let mut codes = HashMap::new();
        let mut format_ids = Vec::new();
        let mut counts_from_1904 = false;
        let mut rest = stream.as_slice();
        loop {
            let kind = number_at(rest, 0)?;
            let length = number_at(rest, 2)?;
            let (record, after) = rest[4..].split_at_checked(length.into())?;
            match kind {
                END_OF_SETTINGS => break,
                DATE_SYSTEM => counts_from_1904 = number_at(record, 0)? == 1,
                STYLE => format_ids.push(number_at(record, 2)?.into()),
                FORMAT => _ = codes.insert(number_at(record, 0)?.into(), code_in(record)?),
                _ => {}
            }
            rest = after;
        }
        Some(Self {
            formats: Formats::new(codes, counts_from_1904),
            format_ids,
        })
    }

    fn show(&mut self, number: f64, style: u16) -> String {
        let id = self
            .format_ids
            .get(usize::from(style))
            .copied()
            .unwrap_or(0);
        self.formats.show(number, id)
    }
}

fn number_at(bytes: &[u8], at: usize) -> Option<u16> {
    Some(u16::from_le_bytes([*bytes.get(at)?, *bytes.get(at + 1)?]))
}

/// After the id and the length, one byte says whether each character takes two bytes or one.
fn code_in(record: &[u8]) -> Option<String> {
    let (is_wide, characters) = record.get(4..)?.split_first()?;
    if is_wide & 1 == 0 {
        return Some(characters.iter().copied().map(char::from).collect());
    }
    let units: Vec<u16> = characters
        .chunks(2)
        .filter_map(|pair| number_at(pair, 0))
        .collect();
    Some(String::from_utf16_lossy(&units))
}
