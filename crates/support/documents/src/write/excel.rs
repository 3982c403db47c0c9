//! An Excel file from CSV. Each field becomes a number or a text, and never a formula: a formula can
//! fetch an address or start a program when the file is opened.

use anyhow::{Result, ensure};
use rust_xlsxwriter::{Format, Workbook};
use std::collections::BTreeMap;
use text::one_line;
use unicode_width::UnicodeWidthStr;

// These are Excel's own limits.
const MAX_COLUMNS: usize = 16_384;
const MAX_CELL_LENGTH: usize = 32_767;
const MAX_DIGITS: usize = 15;
const MAX_ROW_POINTS: f64 = 409.0;

const LINE_POINTS: f64 = 15.0;
const MAX_EXAMPLES: usize = 10;

/// In characters of a Latin script. A Chinese one takes two.
const WIDTHS: std::ops::RangeInclusive<usize> = 8..=60;

pub fn from_csv(content: &str) -> Result<Vec<u8>> {
    // A model may send back the table that it has read, which would fill one column with bars.
    ensure!(
        !content
            .lines()
            .take(5)
            .any(|line| line.starts_with('|') && line.contains("---")),
        "the content is a Markdown table. Give the cells of one sheet as CSV, without the numbers of the rows"
    );
    let content = content.replace("\r\n", "\n");
    let content = content.trim_start_matches('\n');
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    let mut widths = Vec::new();

    let mut next_row = 0;
    for record in reader(content).records() {
        let record = record?;
        let row = next_row + blank_lines_before(&record, content);
        next_row = row + 1;
        ensure!(
            record.len() <= MAX_COLUMNS,
            "a row has more than Excel's {MAX_COLUMNS} columns"
        );
        widths.resize(widths.len().max(record.len()), *WIDTHS.start());
        for (column, field) in record
            .iter()
            .enumerate()
            .filter(|(_, field)| !field.is_empty())
        {
            ensure!(
                field.encode_utf16().count() <= MAX_CELL_LENGTH,
                "a cell in row {} has more than Excel's {MAX_CELL_LENGTH} characters. Check its quotation marks",
                row + 1
            );
            let style = if row == 0 {
                Format::new().set_bold()
            } else {
                Format::new()
            };
            match plain_number(field.trim()) {
                Some(number) => sheet.write_number_with_format(
                    row,
                    column as u16,
                    number,
                    &for_number(field.trim(), style),
                )?,
                None => sheet.write_string_with_format(
                    row,
                    column as u16,
                    field,
                    &for_text(field, style),
                )?,
            };
            widths[column] = widths[column].max(width_of(field));
        }
        // Excel fits a row to its lines by itself, but LibreOffice does not.
        let lines = record
            .iter()
            .map(|field| field.lines().count())
            .max()
            .unwrap_or(1);
        if lines > 1 {
            sheet.set_row_height(row, (lines as f64 * LINE_POINTS).min(MAX_ROW_POINTS))?;
        }
    }
    for (width, column) in widths.into_iter().zip(0..) {
        sheet.set_column_width(column, width as f64 + 2.0)?;
    }
    Ok(workbook.save_to_buffer()?)
}

/// A number and a text look the same when a sheet is read back. So this tells the model of the figures that
/// have stayed text, with the first of each column as an example.
pub fn remark_on_texts(content: &str) -> String {
    let mut examples = BTreeMap::new();
    for record in reader(content).records().flatten() {
        for (column, field) in record.iter().enumerate() {
            let is_a_figure = field.contains(|c: char| c.is_ascii_digit())
                && !field.contains(char::is_alphabetic);
            if (is_a_figure || field.starts_with('=')) && plain_number(field.trim()).is_none() {
                examples
                    .entry(column)
                    .or_insert_with(|| one_line(field, 30));
            }
        }
    }
    if examples.is_empty() {
        return String::new();
    }
    let examples: Vec<String> = examples.into_values().take(MAX_EXAMPLES).collect();
    format!(
        " Cells such as {examples:?} are text. Only plain numbers, such as -1250.50, can be added up."
    )
}

fn reader(content: &str) -> csv::Reader<&[u8]> {
    csv::ReaderBuilder::new()
        .has_headers(false)
        .flexible(true)
        .from_reader(content.as_bytes())
}

/// The reader skips a blank line, but in a sheet it is what keeps two tables apart.
fn blank_lines_before(record: &csv::StringRecord, content: &str) -> u32 {
    let start = record
        .position()
        .map_or(0, |position| position.byte() as usize);
    content.as_bytes()[start..]
        .iter()
        .take_while(|byte| **byte == b'\n')
        .count() as u32
}

/// Keeps the number as it was written, so 1.50 is not shown as 1.5.
fn for_number(field: &str, style: Format) -> Format {
    match field.split_once('.') {
        Some((_, decimals)) => style.set_num_format(format!("0.{}", "0".repeat(decimals.len()))),
        None => style.set_num_format("0"),
    }
}

fn for_text(field: &str, mut style: Format) -> Format {
    if field.contains('\n') || width_of(field) == *WIDTHS.end() {
        style = style.set_text_wrap();
    }
    // Without the format for text, Excel would convert such a cell as soon as someone edited it.
    if field.starts_with(|c: char| c.is_ascii_digit() || "=+-@".contains(c)) {
        style = style.set_num_format("@");
    }
    style
}

/// `None` unless Excel can show the number just as it is written. So `007`, `1e5`, `+86` and an ID
/// of 18 digits stay text.
fn plain_number(field: &str) -> Option<f64> {
    let unsigned = field.strip_prefix('-').unwrap_or(field);
    let (whole, decimals) = unsigned.split_once('.').unwrap_or((unsigned, "0"));
    let is_digits = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
    let digits = unsigned.bytes().filter(u8::is_ascii_digit).count();
    if !is_digits(whole) || !is_digits(decimals) || has_leading_zero || digits > MAX_DIGITS {
        return None;
    }
    field
        .parse()
        .ok()
        .filter(|number| *number != 0.0 || unsigned == field)
}

fn width_of(field: &str) -> usize {
    field
        .lines()
        .map(str::width)
        .max()
        .unwrap_or(0)
        .min(*WIDTHS.end())
}
