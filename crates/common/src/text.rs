//! Bytes into text, and long text into short.

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use std::borrow::Cow;
use std::path::Path;

pub(crate) const SAMPLE_BYTES: usize = 64 * 1024;

/// Reads bytes as people save them (a BOM, UTF-16, GBK, CRLF) into text with `\n` line ends.
pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_of(bytes).unwrap_or(UTF_8).decode(bytes).0;
    if text.contains('\r') {
        text.replace(line_end_to_replace(&text), "\n")
    } else {
        text.into_owned()
    }
}

/// Spreadsheets on a Mac still end lines with `\r` alone. Among other line ends, it is only text.
pub(crate) fn line_end_to_replace(text: &str) -> &'static str {
    if text.contains('\r') && !text.contains('\n') { "\r" } else { "\r\n" }
}

/// Reads prose with [`decode`], dropping the spaces at the ends of its lines. Refuses a file that
/// is over `max_bytes` or is not text.
pub fn read(path: &Path, max_bytes: usize) -> Result<String> {
    let bytes = crate::host::open::read_small(path, max_bytes)?;
    ensure!(encoding_of(&bytes).is_some(), "it is not text. Save it as UTF-8");
    let mut text = String::with_capacity(bytes.len());
    for line in decode(&bytes).replace('\r', "\n").split('\n') {
        text.push_str(line.trim_end());
        text.push('\n');
    }
    text.pop();
    Ok(text)
}

/// Keeps the start and the end of `text`, within about `max_bytes`, and says what is missing.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    const ROOM_FOR_NOTE: usize = 48;
    if text.len() <= max_bytes.max(ROOM_FOR_NOTE) {
        return text.into();
    }
    let half = max_bytes.saturating_sub(ROOM_FOR_NOTE) / 2;
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    format!("{}\n[{} bytes left out]\n{}", &text[..head], tail - head, &text[tail..]).into()
}

/// The start of `text` on one line, at most `max_chars` long.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let text = crate::secret::redact(text); // half a key would no longer be recognised
    let mut chars =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// `text` as a block of Markdown, behind a fence that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(3.max(longest + 1));
    format!("{fence}\n{}\n{fence}\n", text.trim_end())
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// A limit, in the largest unit that states it exactly.
pub(crate) fn size(bytes: usize) -> String {
    match bytes {
        _ if bytes.is_multiple_of(1 << 20) => format!("{} MiB", bytes >> 20),
        _ if bytes.is_multiple_of(1 << 10) => format!("{} KiB", bytes >> 10),
        _ => count(bytes, "byte"),
    }
}

/// A full-width letter, digit or sign, as Chinese keyboards type them, becomes the ASCII one.
pub(crate) fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) { char::from((c as u32 - 0xfee0) as u8) } else { c }
}

/// What the byte order mark says, or else chardetng. `None` means that the bytes are not text.
pub(crate) fn encoding_of(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return Some(encoding);
    }
    if bytes[..bytes.len().min(SAMPLE_BYTES)].contains(&0) {
        return None;
    }
    // ASCII says nothing about the encoding, so the sample starts where it ends.
    let from = Encoding::ascii_valid_up_to(bytes).saturating_sub(64);
    let sample = &bytes[from..bytes.len().min(from + SAMPLE_BYTES)];
    if is_utf8(sample) {
        return Some(UTF_8);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() < SAMPLE_BYTES);
    Some(detector.guess(region_of(sample), Utf8Detection::Deny))
}

/// The detector rules UTF-8 out at one bad byte, and `head -c` leaves one whenever it cuts Chinese.
fn is_utf8(sample: &[u8]) -> bool {
    let wide = |text: &str| text.chars().filter(|c| !c.is_ascii()).count();
    let good: usize = sample.utf8_chunks().map(|chunk| wide(chunk.valid())).sum();
    good >= 3 * sample.utf8_chunks().filter(|chunk| !chunk.invalid().is_empty()).count()
}

/// The detector takes a region as a hint. Without one it reads 你好 in GBK as Korean; with China for
/// every text, it reads Japanese and German as GBK. So the hint is for a few wide characters only.
fn region_of(sample: &[u8]) -> Option<&'static [u8]> {
    let high = sample.iter().filter(|byte| !byte.is_ascii()).count();
    let is_paired = sample.split(u8::is_ascii).all(|run| run.len().is_multiple_of(2));
    (high <= 24 && is_paired).then_some(b"cn")
}

/// The first `limit` of `names` on one line, and how many are left out.
pub fn name_some(names: &[String], limit: usize) -> String {
    let shown: Vec<String> = names.iter().take(limit).map(|name| one_line(name, 100)).collect();
    match names.len() - shown.len() {
        _ if names.is_empty() => "nothing".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
