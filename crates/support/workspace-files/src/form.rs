//! The form of a file: its encoding, its byte order mark and its line ends. The model sees none of
//! them, so text that it sends back must be given the form that the file had.

use crate::tool_names::tool_names;
use anyhow::{Result, ensure};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::Algorithm;
use std::path::Path;
use std::time::{Duration, Instant};
use text::{encoding_of, line_end_to_replace};

/// No program opens one of these if it holds plain text.
const DOCUMENTS: &[&str] = &[
    "doc", "docm", "docx", "dotx", "dps", "epub", "et", "numbers", "odg", "odp", "ods", "odt",
    "pages", "pdf", "ppt", "pptx", "wps", "xls", "xlsb", "xlsm", "xlsx",
];
const OTHER_BINARY_FORMATS: &[&str] = &[
    "7z", "avi", "bmp", "bz2", "dll", "exe", "gif", "gz", "heic", "ico", "jar", "jpeg", "jpg",
    "mov", "mp3", "mp4", "otf", "parquet", "png", "psd", "rar", "sqlite", "sqlite3", "tar", "tgz",
    "tif", "tiff", "ttf", "wav", "webp", "woff", "woff2", "xz", "zip",
];
const DIFF_PATIENCE: Duration = Duration::from_secs(1);

pub fn is_document(path: &Path) -> bool {
    DOCUMENTS.contains(&extension_of(path).as_str())
}

pub fn is_binary_format(path: &Path) -> bool {
    is_document(path) || OTHER_BINARY_FORMATS.contains(&extension_of(path).as_str())
}

/// `content` as bytes, in the form of the file that holds `before`.
pub fn keep(before: &[u8], content: &str) -> Result<Vec<u8>> {
    let Some(encoding) = encoding_of(before).filter(|_| !before.is_empty()) else {
        return Ok(content.into());
    };
    let mark_length = Encoding::for_bom(before).map_or(0, |(_, length)| length);
    let (mark, body) = before.split_at(mark_length);
    let (old, is_damaged) = encoding.decode_without_bom_handling(body);
    ensure!(
        !is_damaged || !content.contains(char::REPLACEMENT_CHARACTER),
        "some of its bytes are not {}, and were shown as �. Use {}, which keeps them.",
        encoding.name(),
        tool_names().edit
    );
    let text = with_line_ends_of(&old, content.trim_start_matches('\u{feff}'));
    Ok([mark, &encode(&text, encoding)?].concat())
}

/// Such as "GBK, CRLF". It is empty for plain UTF-8.
pub fn describe(bytes: &[u8]) -> String {
    let encoding = encoding_of(bytes).unwrap_or(UTF_8);
    let mut traits = Vec::new();
    if encoding != UTF_8 {
        traits.push(encoding.name());
    }
    if Encoding::for_bom(bytes).is_some() {
        traits.push("a byte order mark");
    }
    if encoding.decode(bytes).0.contains("\r\n") {
        traits.push("CRLF");
    }
    traits.join(", ")
}

pub fn encode(text: &str, encoding: &'static Encoding) -> Result<Vec<u8>> {
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let order = if encoding == UTF_16LE {
            u16::to_le_bytes
        } else {
            u16::to_be_bytes
        };
        return Ok(text.encode_utf16().flat_map(order).collect());
    }
    let (bytes, _, is_lossy) = encoding.encode(text);
    ensure!(
        !is_lossy,
        "it is {}, which lacks one of your characters. Do without, or write a new file.",
        encoding.name()
    );
    Ok(bytes.into_owned())
}

fn with_line_ends_of(old: &str, content: &str) -> String {
    if !old.contains(['\r', '\n']) {
        return content.to_owned();
    }
    let content = content.replace("\r\n", "\n");
    if line_end_to_replace(old) == "\r" {
        return content.replace('\n', "\r");
    }
    let crlf_count = old.matches("\r\n").count();
    let lf_count = old.matches('\n').count() - crlf_count;
    let usual_end = if crlf_count > lf_count { "\r\n" } else { "\n" };
    if crlf_count == 0 || lf_count == 0 {
        return content.replace('\n', usual_end);
    }
    with_mixed_line_ends(old, &content, usual_end)
}

/// Excel ends a row with CRLF, and a line inside a cell with LF. So each line gets the end of the
/// one whose place it takes, and only an added line gets the `usual_end`.
fn with_mixed_line_ends(old: &str, content: &str, usual_end: &str) -> String {
    let old_lines: Vec<&str> = old.split_inclusive('\n').collect();
    let shown_lines: Vec<String> = old_lines
        .iter()
        .map(|it| it.replace("\r\n", "\n"))
        .collect();
    let new_lines: Vec<String> = content.split_inclusive('\n').map(str::to_owned).collect();
    let deadline = Some(Instant::now() + DIFF_PATIENCE);
    let changes =
        similar::capture_diff_slices_deadline(Algorithm::Myers, &shown_lines, &new_lines, deadline);
    let mut text = String::new();
    for (_, old_range, new_range) in changes.iter().map(|change| change.as_tag_tuple()) {
        let mut replaced = old_lines[old_range].iter();
        for line in &new_lines[new_range] {
            let end = match replaced.next() {
                Some(old_line) if old_line.ends_with("\r\n") => "\r\n",
                Some(old_line) if old_line.ends_with('\n') => "\n",
                _ => usual_end,
            };
            text += &line.replace('\n', end);
        }
    }
    text
}

pub fn extension_of(path: &Path) -> String {
    secrets::paths::plain(path.extension().unwrap_or_default())
}
