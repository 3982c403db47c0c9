//! A number as Excel shows it. A date, a time and a percentage are all stored as plain numbers, and
//! only the cell's *format code* says which it is: 46395 with `yyyy-mm-dd` is 2027-01-08.

use ssfmt::{DateSystem, FormatOptions, NumberFormat};
use std::collections::HashMap;

const WEEKDAYS: [&str; 7] = [
    "星期日",
    "星期一",
    "星期二",
    "星期三",
    "星期四",
    "星期五",
    "星期六",
];
const SHORT_WEEKDAYS: [&str; 7] = ["日", "一", "二", "三", "四", "五", "六"];

/// The formats of one workbook.
pub struct Formats {
    /// The codes that the workbook defines, by their ids.
    codes: HashMap<u32, String>,
    counts_from_1904: bool,
    parsed: HashMap<u32, Option<(NumberFormat, FormatOptions)>>,
}

impl Formats {
    /// Some workbooks from a Mac count their days from 1904, and not from 1900.
    pub fn new(codes: HashMap<u32, String>, counts_from_1904: bool) -> Self {
        Self {
            codes,
            counts_from_1904,
            parsed: HashMap::new(),
        }
    }

    pub fn show(&mut self, number: f64, id: u32) -> String {
        let parsed = self.parsed.entry(id).or_insert_with(|| {
            let code = self
                .codes
                .get(&id)
                .map(String::as_str)
                .or(built_in_code(id))?;
            parse(code, self.counts_from_1904)
        });
        let number = as_excel_keeps_it(number);
        match parsed {
            // The library would fill a longer number with digits that Excel shows as zeros.
            Some((format, options)) if number.abs() < 1e15 => format.format(number, options),
            // A narrow column would make an order's number `1.23E+11`. We show it whole.
            _ => number.to_string(),
        }
    }
}

/// `None` for a code that leaves a number as it is, or that we can't read.
fn parse(code: &str, counts_from_1904: bool) -> Option<(NumberFormat, FormatOptions)> {
    if code.eq_ignore_ascii_case("general") || code == "@" {
        return None;
    }
    let mut options = FormatOptions::default();
    if counts_from_1904 {
        options.date_system = DateSystem::Date1904;
    }
    // A Chinese Excel writes the day of the week as `aaaa`, where the library knows `dddd`.
    let code = code.replace("AAA", "aaa").replace("aaaA", "aaaa");
    if code.contains("aaa") {
        options.locale.day_names_full = WEEKDAYS;
        options.locale.day_names_short = SHORT_WEEKDAYS;
    }
    let code = code.replace("aaaa", "dddd").replace("aaa", "ddd");
    Some((NumberFormat::parse(&code).ok()?, options))
}

/// The file has no code for these ids, since each country's Excel shows them in its own way. We use
/// a form that can't be misread, as `1/8/27` could be.
fn built_in_code(id: u32) -> Option<&'static str> {
    match id {
        14 | 30 => Some("yyyy-mm-dd"),
        22 => Some("yyyy-mm-dd hh:mm"),
        27 | 36 | 50 | 52 | 57 => Some(r#"yyyy"年"m"月""#),
        28 | 29 | 51 | 53 | 54 | 58 => Some(r#"m"月"d"日""#),
        31 => Some(r#"yyyy"年"m"月"d"日""#),
        32 | 34 | 55 => Some(r#"h"时"mm"分""#),
        33 | 35 | 56 => Some(r#"h"时"mm"分"ss"秒""#),
        // These have the sign of the reader's own currency.
        5..=8 | 41..=44 => Some(if [5, 6, 41, 42].contains(&id) {
            "#,##0"
        } else {
            "#,##0.00"
        }),
        _ => ssfmt::format_code_from_id(id),
    }
}

/// Excel keeps 15 digits, so to it 0.1 + 0.2 is 0.3.
fn as_excel_keeps_it(number: f64) -> f64 {
    format!("{number:.14e}").parse().unwrap_or(number)
}
