//! One of Feishu's events as an [`Incoming`].

use super::api::path_of_file;
use crate::{Attachment, Chat, Incoming};
use serde_json::Value;
use std::collections::HashMap;
use text::one_line;

/// `None` for what is not a person's new message. `bot` is the bot's own id.
pub fn read_message(event: &Value, bot: &str) -> Option<Incoming> {
    let from = &event["event"]["sender"];
    let message = &event["event"]["message"];
    if event["header"]["event_type"] != "im.message.receive_v1" || from["sender_type"] != "user" {
        return None;
    }
    let sender = filled(&from["sender_id"]["open_id"])?;
    // Not the event's id: a message that is delivered again may have a new one of those.
    let id = filled(&message["message_id"])?;
    let is_direct = message["chat_type"] == "p2p";
    // We name a thread by its first message, since that is what `send` has to reply to. A plain
    // reply has a `root_id` too, but no `thread_id`.
    let first = filled(&message["root_id"]).unwrap_or(id.clone());
    let chat = Chat {
        platform: "feishu".into(),
        id: filled(&message["chat_id"])?,
        thread: filled(&message["thread_id"]).and(Some(first)),
        person: is_direct.then(|| sender.clone()),
    };

    let mentions = items(&message["mentions"]);
    let is_addressed = is_direct || mentions.iter().any(|it| it["id"]["open_id"] == bot);
    let text = text_of(&message["message_type"], &message["content"]);
    let text = text.map(|text| with_names(&text, mentions, bot));
    let files = files_in(&id, &message["message_type"], &message["content"]);
    // An event has no name for its sender, and asking for one would need a further scope.
    Some(Incoming {
        id,
        chat,
        name: sender.clone(),
        sender,
        text,
        quoted: Vec::new(),
        files,
        is_addressed,
    })
}

pub fn text_of(kind: &Value, content: &Value) -> Option<String> {
    let content: Value = serde_json::from_str(content.as_str()?).ok()?;
    match kind.as_str()? {
        "text" => Some(content["text"].as_str()?.into()),
        "post" => text_of_post(&content),
        "file" | "image" => Some(String::new()),
        _ => None,
    }
}

/// The file of the message with this `id`, or its pictures.
pub fn files_in(id: &str, kind: &Value, content: &Value) -> Vec<Attachment> {
    let content: Value =
        serde_json::from_str(content.as_str().unwrap_or_default()).unwrap_or_default();
    let attachment = |holder: &Value, kind: &str| {
        let key = filled(&holder[format!("{kind}_key")])?;
        Some(Attachment::on_platform(
            &path_of_file(id, kind, &key),
            holder["file_name"].as_str(),
            None,
        ))
    };
    match kind.as_str() {
        Some(kind @ ("file" | "image")) => Vec::from_iter(attachment(&content, kind)),
        Some("post") => {
            let pieces = items(&content["content"]).iter().flat_map(items);
            pieces
                .filter(|piece| piece["tag"] == "img")
                .filter_map(|piece| attachment(piece, "image"))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// A post is rich text: a title, and lines that are lists of pieces. A list or a block of code is
/// enough to make a message one.
fn text_of_post(post: &Value) -> Option<String> {
    let mut lines = Vec::from_iter(filled(&post["title"]));
    for line in post["content"].as_array()? {
        lines.push(
            items(line)
                .iter()
                .map(text_of_piece)
                .collect::<Option<String>>()?,
        );
    }
    Some(lines.join("\n"))
}

/// `None` for a video and the like: to answer the words alone would be to answer something else.
fn text_of_piece(piece: &Value) -> Option<String> {
    let field = |name: &str| piece[name].as_str().unwrap_or_default();
    let text = field("text");
    let address = field("href");
    Some(match field("tag") {
        "a" if text != address => format!("[{text}]({address})"),
        "text" | "md" | "a" => text.into(),
        "at" if field("user_id").starts_with("@_") => field("user_id").into(),
        "at" => format!("@{}", field("user_name")),
        "code_block" => {
            format!(
                "```{}\n{}\n```",
                field("language").to_lowercase(),
                text.trim_end()
            )
        }
        "emotion" => format!("[{}]", field("emoji_type")),
        "hr" => "---".into(),
        "img" => "[picture]".into(),
        _ => return None,
    })
}

/// A mention is in the text as a placeholder, such as `@_user_1`. The bot's is removed, and any
/// other becomes a name.
pub fn with_names(text: &str, mentions: &[Value], bot: &str) -> String {
    let mut names = HashMap::new();
    for mention in mentions {
        let name = format!(
            "@{}",
            one_line(mention["name"].as_str().unwrap_or("someone"), 64)
        );
        let name = if mention["id"]["open_id"] == bot {
            String::new()
        } else {
            name
        };
        names.insert(mention["key"].as_str().unwrap_or_default(), name);
    }
    let text = text.replace("@_all", "@all");
    let mut named = String::new();
    let mut rest = text.as_str();
    while let Some(start) = rest.find("@_user_") {
        // All the digits count, or `@_user_1` would be found in `@_user_10`.
        let number = &rest[start + "@_user_".len()..];
        let after = number.trim_start_matches(|c: char| c.is_ascii_digit());
        let placeholder = &rest[start..rest.len() - after.len()];
        let name = names.get(placeholder).map_or(placeholder, String::as_str);
        named.extend([&rest[..start], name]);
        rest = if name.is_empty() {
            after.strip_prefix(' ').unwrap_or(after)
        } else {
            after
        };
    }
    (named + rest).trim().into()
}

/// Feishu leaves out some fields that it has no value for, and leaves others empty.
pub fn filled(field: &Value) -> Option<String> {
    field
        .as_str()
        .filter(|text| !text.is_empty())
        .map(str::to_owned)
}

pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
