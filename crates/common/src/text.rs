//! Bytes into text, and long text into short.

use anyhow::{Result, ensure};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use std::borrow::Cow;
use std::path::Path;

const SAMPLE_BYTES: usize = 64 * 1024;

/// Reads bytes as people save them (a BOM, UTF-16, GBK, CRLF) into text with `\n` line ends.
pub fn decode(bytes: &[u8]) -> String {
    let text = encoding_of(bytes).unwrap_or(UTF_8).decode(bytes).0;
    if text.contains('\r') { text.replace("\r\n", "\n") } else { text.into_owned() }
}

/// Reads prose with [`decode`], dropping the spaces at the ends of its lines. Refuses a file that
/// is over `max_bytes` or is not text.
pub fn read(path: &Path, max_bytes: usize) -> Result<String> {
    let metadata = path.metadata()?;
    ensure!(metadata.is_file(), "it is not a regular file");
    let limit = max_bytes / 1024;
    ensure!(metadata.len() <= max_bytes as u64, "it is over the limit of {limit} KiB. Shorten it");
    let bytes = std::fs::read(path)?;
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
    let mut chars =
        text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars())).skip(1);
    let mut line: String = chars.by_ref().take(max_chars).collect();
    if chars.next().is_some() {
        line.pop();
        line.push('…');
    }
    line
}

/// `1 step`, `2 steps`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `None` means that the bytes are not text.
pub(crate) fn encoding_of(bytes: &[u8]) -> Option<&'static Encoding> {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return Some(encoding);
    }
    let start = &bytes[..bytes.len().min(SAMPLE_BYTES)];
    if start.contains(&0) {
        return unmarked_utf16(start);
    }
    // ASCII says nothing about the encoding, so the sample starts where it ends.
    let from = Encoding::ascii_valid_up_to(bytes).saturating_sub(64);
    let sample = &bytes[from..bytes.len().min(from + SAMPLE_BYTES)];
    if is_mostly_utf8(sample) {
        return Some(UTF_8);
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() < SAMPLE_BYTES);
    // A few characters fit several encodings; GBK is the one that our users are likely to have.
    let hint = is_a_few_wide_characters(sample).then_some(&b"cn"[..]);
    Some(detector.guess(hint, Utf8Detection::Deny))
}

/// One damaged byte should not turn a UTF-8 file into another encoding.
fn is_mostly_utf8(sample: &[u8]) -> bool {
    let (mut good, mut bad) = (0, 0);
    for chunk in sample.utf8_chunks() {
        good += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        bad += usize::from(!chunk.invalid().is_empty());
    }
    good >= bad * 3
}

/// Western accents stand alone among ASCII letters; Chinese bytes come in runs.
fn is_a_few_wide_characters(sample: &[u8]) -> bool {
    let high = sample.iter().filter(|byte| !byte.is_ascii()).count();
    let paired = sample.windows(2).filter(|pair| !pair[0].is_ascii() && !pair[1].is_ascii());
    high <= 24 && paired.count() * 3 >= high
}

/// Unlike a program or a picture, UTF-16 text decodes cleanly and has no control codes.
fn unmarked_utf16(sample: &[u8]) -> Option<&'static Encoding> {
    let zeros = |from| sample.iter().skip(from).step_by(2).filter(|byte| **byte == 0).count();
    let encoding = if zeros(1) >= zeros(0) { UTF_16LE } else { UTF_16BE };
    let text = encoding.decode_without_bom_handling(sample).0;
    let odd = |c: char| c == '\u{fffd}' || c.is_control() && !c.is_whitespace();
    (text.contains([' ', '\n']) && !text.contains(odd)).then_some(encoding)
}
