//! Long text into short, and numbers into words.

use std::borrow::Cow;

/// The most text that goes to a model as one result.
pub const MAX_OUTPUT_BYTES: usize = 16 * 1024;

/// What is left of that after a note on what was left out.
pub const PAGE_BYTES: usize = MAX_OUTPUT_BYTES - 512;

/// Keeps the start and the end of `text`, within about `max_bytes`, and says what is missing.
pub fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    const ROOM_FOR_NOTE: usize = 48;
    if text.len() <= max_bytes.max(ROOM_FOR_NOTE) {
        return text.into();
    }
    let half = max_bytes.saturating_sub(ROOM_FOR_NOTE) / 2;
    let head = text.floor_char_boundary(half);
    let tail = text.ceil_char_boundary(text.len() - half);
    format!(
        "{}\n[{} bytes left out]\n{}",
        &text[..head],
        tail - head,
        &text[tail..]
    )
    .into()
}

/// The start of `text` on one line, at most `max_chars` long.
pub fn one_line(text: &str, max_chars: usize) -> String {
    let text = crate::redaction::redact(text); // half a key would no longer be recognised
    let mut chars = text
        .split_whitespace()
        .flat_map(|word| " ".chars().chain(word.chars()))
        .skip(1);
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
pub fn size(bytes: usize) -> String {
    match bytes {
        _ if bytes.is_multiple_of(1 << 20) => format!("{} MiB", bytes >> 20),
        _ if bytes.is_multiple_of(1 << 10) => format!("{} KiB", bytes >> 10),
        _ => count(bytes, "byte"),
    }
}

/// A full-width letter, digit or sign, as Chinese keyboards type them, becomes the ASCII one.
pub fn narrow(c: char) -> char {
    if ('！'..='～').contains(&c) {
        char::from((c as u32 - 0xfee0) as u8)
    } else {
        c
    }
}

/// The first `limit` of `names` on one line, and how many are left out.
pub fn name_some(names: &[String], limit: usize) -> String {
    let shown: Vec<String> = names
        .iter()
        .take(limit)
        .map(|name| one_line(name, 100))
        .collect();
    match names.len() - shown.len() {
        _ if names.is_empty() => "nothing".into(),
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
