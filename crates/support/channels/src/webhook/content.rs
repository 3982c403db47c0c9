//! A text as parts that fit, and that no platform reads as markup.

use super::Kind;
use crate::feishu::markup::{break_up, defuse, starts_with_word};
use crate::split::split;

/// DingTalk and Feishu take a body of 20,000 bytes. This leaves room for its other fields.
const MAX_JSON_BYTES: usize = 19_800;
const DISCORD_MARKS: &str = "\\*_~`|[<>#-";

/// An escape is counted before the split and written after it, so none is cut in two.
pub fn parts(kind: Kind, text: &str) -> Vec<String> {
    match kind {
        Kind::Wecom => each(
            split(&defuse_wecom(text), 2048, char::len_utf8),
            str::to_owned,
        ),
        // It has no markup, and mentions people only through a field of the request.
        Kind::Dingtalk => each(split(text, MAX_JSON_BYTES, size_in_json), str::to_owned),
        Kind::Feishu => each(
            split(&defuse(text), MAX_JSON_BYTES, size_in_json),
            str::to_owned,
        ),
        // Slack advises 4,000 characters, and silently cuts off a text of ten times that.
        Kind::Slack => each(split(text, 4000, size_in_slack), escape_slack),
        Kind::Discord => each(split(text, 2000, size_in_discord), escape_discord),
    }
}

fn each(parts: Vec<&str>, write: fn(&str) -> String) -> Vec<String> {
    parts.into_iter().map(write).collect()
}

/// Like Feishu, WeCom has no escapes.
fn defuse_wecom(text: &str) -> String {
    let is_word = |rest: &str| starts_with_word(rest, "@all") || starts_with_word(rest, "<a");
    break_up(text, |rest| rest.starts_with("<@") || is_word(rest))
}

fn size_in_json(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 2,
        '\0'..' ' => r"\u0000".len(),
        _ => c.len_utf8(),
    }
}

fn size_in_slack(c: char) -> usize {
    match c {
        '&' => "&amp;".len(),
        '<' | '>' => "&lt;".len(),
        _ => c.len_utf16(),
    }
}

fn escape_slack(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}

fn size_in_discord(c: char) -> usize {
    if DISCORD_MARKS.contains(c) {
        2
    } else {
        c.len_utf16()
    }
}

/// Discord reads every message as Markdown.
fn escape_discord(text: &str) -> String {
    let mut escaped = String::new();
    let mut in_address = false;
    for (at, c) in text.char_indices() {
        if text[at..].starts_with("https://") || text[at..].starts_with("http://") {
            in_address = true;
        } else if c.is_whitespace() || c == '<' {
            in_address = false;
        }
        // In an address, a backslash would become part of it.
        if DISCORD_MARKS.contains(c) && !(in_address && "_~#-".contains(c)) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
