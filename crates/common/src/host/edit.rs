//! Replaces text in a file's bytes. The match is made on the text as it was shown (decoded, with
//! `\n` line ends) and then traced back to the bytes, so that nothing around it is re-encoded.

use crate::text::{encoding_of, one_line};
use anyhow::{Context, Result, bail, ensure};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

pub fn replace(bytes: &[u8], old: &str, new: &str) -> Result<Vec<u8>> {
    let encoding = encoding_of(bytes).context("it is a binary file.")?;
    let (bom, body) = bytes.split_at(Encoding::for_bom(bytes).map_or(0, |(_, length)| length));
    let text = encoding.decode_without_bom_handling(body).0;
    let (old, new) = (old.replace("\r\n", "\n"), new.replace("\r\n", "\n"));
    ensure!(!old.is_empty(), "`old` is empty. Give the text to replace.");
    ensure!(old != new, "`old` and `new` are the same.");
    let at = find_once(&text.replace("\r\n", "\n"), &old)?;

    // What `old` and `new` share at either end is only context, and keeps its own bytes.
    let prefix = shared_bytes(old.chars(), new.chars());
    let suffix = shared_bytes(old[prefix..].chars().rev(), new[prefix..].chars().rev());
    let (start, end) =
        (with_returns(&text, at + prefix), with_returns(&text, at + old.len() - suffix));
    let inserted = new[prefix..new.len() - suffix].replace('\n', line_end_near(&text, start));

    let (head, tail) = (byte_offset(body, encoding, start), byte_offset(body, encoding, end));
    let edited = [&body[..head], &encode(&inserted, encoding)?, &body[tail..]].concat();
    let expected = [&text[..start], &inserted, &text[end..]].concat();
    let exact = encoding.decode_without_bom_handling(&edited).0 == expected;
    ensure!(exact, "the text there is not valid {}. Ask the user to repair it.", encoding.name());
    Ok([bom, &edited].concat())
}

fn find_once(text: &str, old: &str) -> Result<usize> {
    let line_of = |at: usize| text[..at].matches('\n').count() + 1;
    match (text.find(old), text.rfind(old)) {
        (Some(first), Some(last)) if first == last => Ok(first),
        (Some(first), Some(last)) => bail!(
            "`old` is there more than once (lines {} and {}). Add the text around the one you mean.",
            line_of(first),
            line_of(last)
        ),
        _ => bail!("`old` is not there. {}", nearest_line(text, old)),
    }
}

fn nearest_line(text: &str, old: &str) -> String {
    let wanted = one_line(old.trim().lines().next().unwrap_or_default(), 200);
    let scored = text.lines().zip(1..).take(20_000).filter(|(line, _)| line.len() <= 400);
    let scored = scored.map(|(line, number)| (strsim::sorensen_dice(line, &wanted), number, line));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|(likeness, ..)| *likeness > 0.5) {
        Some((_, number, line)) => {
            format!("Copy it exactly. The nearest is line {number}:\n{line}")
        }
        None => "Read the file, then copy the text exactly.".to_owned(),
    }
}

fn shared_bytes(a: impl Iterator<Item = char>, b: impl Iterator<Item = char>) -> usize {
    a.zip(b).take_while(|(a, b)| a == b).map(|(c, _)| c.len_utf8()).sum()
}

/// An offset in the text as shown, as an offset in the text with its `\r`s.
fn with_returns(text: &str, mut offset: usize) -> usize {
    for (at, _) in text.match_indices("\r\n") {
        if at >= offset {
            break;
        }
        offset += 1;
    }
    offset
}

fn line_end_near(text: &str, at: usize) -> &'static str {
    let newline = text[at..].find('\n').map(|ahead| at + ahead).or_else(|| text.rfind('\n'));
    if newline.is_some_and(|newline| text[..newline].ends_with('\r')) { "\r\n" } else { "\n" }
}

/// How many of `bytes` decode to the first `offset` bytes of the text.
fn byte_offset(bytes: &[u8], encoding: &'static Encoding, offset: usize) -> usize {
    let mut decoder = encoding.new_decoder_without_bom_handling();
    let (mut read, mut decoded) = (0, 0);
    let mut output = [0; 4096];
    while decoded < offset && read < bytes.len() {
        // A byte decodes to three at most, so a stride of this length cannot overshoot.
        let stride = ((offset - decoded) / 8).clamp(1, 1024).min(bytes.len() - read);
        let (_, consumed, written, _) =
            decoder.decode_to_utf8(&bytes[read..read + stride], &mut output, false);
        (read, decoded) = (read + consumed, decoded + written);
    }
    // A damaged character is noticed only at the byte after it, which is then decoded too.
    if decoded > offset { read - 1 } else { read }
}

fn encode(text: &str, encoding: &'static Encoding) -> Result<Vec<u8>> {
    if encoding == UTF_16LE || encoding == UTF_16BE {
        let order = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        return Ok(text.encode_utf16().flat_map(order).collect());
    }
    let (bytes, _, lossy) = encoding.encode(text);
    let name = encoding.name();
    ensure!(
        !lossy,
        "it is {name}, which lacks a character of `new`. Do without, or rewrite it whole as UTF-8."
    );
    Ok(bytes.into_owned())
}
