//! A server's result is a list of pieces, such as texts and pictures. This module turns that list
//! into one text for the model, followed by the pictures.

use anyhow::{Result, bail};
use common::Output;
use serde_json::Value;
use text::redaction::redact_result;
use text::{MAX_OUTPUT_BYTES, clip, one_line};

const MAX_PICTURES: usize = 5;

/// Turns a server's result into ours. If the server says that the call has failed, the text is
/// returned as an error.
pub async fn for_model(result: &Value) -> Result<Output> {
    // If `content` is missing or is not an array, this iterator is empty.
    let content = result["content"].as_array().into_iter().flatten();
    let mut pieces = Vec::new();
    let mut pictures = Vec::new();
    for (piece, number) in content.zip(1..) {
        let Some(base64) = picture_in(piece).filter(|_| pictures.len() < MAX_PICTURES) else {
            pieces.push(describe(piece));
            continue;
        };
        match documents::prepare_encoded_picture(&format!("piece {number}"), base64).await {
            Ok(picture) => pictures.push(picture),
            Err(_) => pieces.push(describe(piece)),
        }
    }
    // Most servers also send this data as a piece of text. It is added only if they have not, so
    // that it does not cost tokens twice.
    let data = &result["structuredContent"];
    if !data.is_null() && !pieces.iter().any(|text| repeats(text, data)) {
        pieces.push(data.to_string());
    }
    let text = pieces.join("\n");
    let text = if text.trim().is_empty() && pictures.is_empty() {
        "[no output]"
    } else {
        &text
    };
    // Secret keys are hidden before the text is cut, since half of a key would not be recognised.
    let text = clip(&redact_result(text), MAX_OUTPUT_BYTES).into_owned();
    if result["isError"] == true {
        bail!(text);
    }
    let mut output = Output::from(text);
    output.parts.extend(pictures);
    Ok(output)
}

/// The base64 of a piece that is a picture, or that embeds one as a file.
fn picture_in(piece: &Value) -> Option<&str> {
    let source = piece.get("resource").unwrap_or(piece);
    let is_picture = source["mimeType"].as_str()?.starts_with("image/");
    source["data"]
        .as_str()
        .or(source["blob"].as_str())
        .filter(|_| is_picture)
}

/// Returns a piece's text, or a short description if it has none. A sound arrives as megabytes of
/// base64, which tell a model nothing when read as text.
fn describe(piece: &Value) -> String {
    // A piece that embeds a file has its text and its details in the field `resource`.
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

/// Whether `text` says the same as `data`. That is so if `text` is `data` written as JSON, or if
/// `data` is an object whose only value is `text`.
fn repeats(text: &str, data: &Value) -> bool {
    let wraps_it = data
        .as_object()
        .is_some_and(|it| it.len() == 1 && it.values().all(|it| it == text));
    wraps_it || text.parse::<Value>().is_ok_and(|parsed| parsed == *data)
}
