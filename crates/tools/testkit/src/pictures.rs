//! The pictures in a request, in the form that each protocol insists on.

use crate::step::{MESSAGES, RESPONSES};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

/// Takes the pictures out of `body`, and returns their bytes. What is left is a request of only text.
pub(crate) fn take(path: &str, body: &mut Value) -> Result<Vec<Vec<u8>>, String> {
    let (field, kind) = match path {
        MESSAGES => ("messages", "image"),
        RESPONSES => ("input", "input_image"),
        _ => ("messages", "image_url"),
    };
    let mut pictures = Vec::new();
    for message in body
        .get_mut(field)
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let Some(blocks) = message["content"].as_array().cloned() else {
            continue;
        };
        let ends_with_a_picture = blocks.last().is_some_and(|block| block["type"] == kind);
        let (images, texts): (Vec<Value>, Vec<Value>) =
            blocks.into_iter().partition(|block| block["type"] == kind);
        if images.is_empty() {
            continue;
        }
        if message["role"] != "user" {
            return Err("only a user's message may hold a picture".into());
        }
        if ends_with_a_picture {
            return Err("this fake wants the pictures before their text".into());
        }
        for image in &images {
            pictures.push(bytes_of(path, image).ok_or(format!("a bad `{kind}` block"))?);
        }
        let text_kind = if path == RESPONSES {
            "input_text"
        } else {
            "text"
        };
        message["content"] = match texts.as_slice() {
            _ if path == MESSAGES => texts.into(),
            [only] if only["type"] == text_kind => only["text"].clone(),
            _ => {
                return Err(format!(
                    "beside pictures, this fake wants one `{text_kind}` block"
                ));
            }
        };
    }
    Ok(pictures)
}

/// `None` also if the bytes are not of the type that the block claims, which providers refuse.
fn bytes_of(path: &str, block: &Value) -> Option<Vec<u8>> {
    fn in_url(url: &Value) -> Option<(&str, &str)> {
        url.as_str()?.strip_prefix("data:")?.split_once(";base64,")
    }
    let source = &block["source"];
    let (media_type, data) = match path {
        MESSAGES if source["type"] == "base64" => {
            (source["media_type"].as_str()?, source["data"].as_str()?)
        }
        RESPONSES if block["detail"].is_string() => in_url(&block["image_url"])?,
        MESSAGES | RESPONSES => return None,
        _ => in_url(&block["image_url"]["url"])?,
    };
    let start: &[u8] = match media_type {
        "image/png" => b"\x89PNG",
        "image/jpeg" => b"\xFF\xD8\xFF",
        _ => return None,
    };
    BASE64_STANDARD
        .decode(data)
        .ok()
        .filter(|bytes| bytes.starts_with(start))
}
