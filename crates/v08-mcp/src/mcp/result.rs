//! A server's result is a list of pieces, of several kinds. The model gets one text.

use anyhow::{Result, bail};
use serde_json::Value;
use text::redaction::redact_result;
use text::{MAX_OUTPUT_BYTES, clip, one_line};

pub fn for_model(result: &Value) -> Result<String> {
    let content = result["content"].as_array().into_iter().flatten();
    let mut pieces: Vec<String> = content.map(describe).collect();
    // Most servers repeat this as text, and we don't pay for it twice.
    let data = &result["structuredContent"];
    if !data.is_null() && !pieces.iter().any(|text| repeats(text, data)) {
        pieces.push(data.to_string());
    }
    let text = pieces.join("\n");
    let text = if text.trim().is_empty() {
        "[no output]"
    } else {
        &text
    };
    // Keys are hidden first, since half of one would not be recognised.
    let text = clip(&redact_result(text), MAX_OUTPUT_BYTES).into_owned();
    if result["isError"] == true {
        bail!(text);
    }
    Ok(text)
}

/// A picture arrives as megabytes of base64, which tell a model nothing when read as text.
fn describe(piece: &Value) -> String {
    let source = piece.get("resource").unwrap_or(piece);
    if let Some(text) = source["text"].as_str() {
        return text.to_owned();
    }
    let facts = [
        &piece["type"],
        &source["mimeType"],
        &source["name"],
        &source["uri"],
    ];
    let facts: Vec<&str> = facts.into_iter().filter_map(Value::as_str).collect();
    format!("[not shown: {}]", one_line(&facts.join(", "), 300))
}

/// Whether `text` is `data` as JSON, or the one string that `data` wraps.
fn repeats(text: &str, data: &Value) -> bool {
    let wraps_it = data
        .as_object()
        .is_some_and(|it| it.len() == 1 && it.values().all(|it| it == text));
    wraps_it || text.parse::<Value>().is_ok_and(|parsed| parsed == *data)
}
