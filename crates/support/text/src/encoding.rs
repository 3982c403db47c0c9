//! Bytes into text.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

pub const SAMPLE_BYTES: usize = 64 * 1024;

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
pub fn line_end_to_replace(text: &str) -> &'static str {
    if text.contains('\r') && !text.contains('\n') {
        "\r"
    } else {
        "\r\n"
    }
}

/// What the byte order mark says, or else chardetng. `None` means that the bytes are not text.
pub fn encoding_of(bytes: &[u8]) -> Option<&'static Encoding> {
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
    good >= 3 * sample
        .utf8_chunks()
        .filter(|chunk| !chunk.invalid().is_empty())
        .count()
}

/// The detector takes a region as a hint. Without one it reads 你好 in GBK as Korean; with China for
/// every text, it reads Japanese and German as GBK. So the hint is for a few wide characters only.
fn region_of(sample: &[u8]) -> Option<&'static [u8]> {
    let high = sample.iter().filter(|byte| !byte.is_ascii()).count();
    let is_paired = sample
        .split(u8::is_ascii)
        .all(|run| run.len().is_multiple_of(2));
    (high <= 24 && is_paired).then_some(b"cn")
}
