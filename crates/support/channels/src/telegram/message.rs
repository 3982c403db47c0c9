//! One of Telegram's messages as an [`Incoming`].

use super::Bot;
use crate::{Attachment, Author, Chat, Incoming, Quotation};
use serde_json::Value;

/// The fields in which a person sends something other than text. A message with none of them and
/// no text is Telegram's own notice, such as of a pin, a new topic or a new member.
const ATTACHMENTS: [&str; 17] = [
    "animation",
    "audio",
    "checklist",
    "contact",
    "dice",
    "document",
    "game",
    "live_photo",
    "location",
    "paid_media",
    "photo",
    "poll",
    "sticker",
    "story",
    "video",
    "video_note",
    "voice",
];

/// `None` for what is not a person's new message. An edit is not under `message` at all.
pub(super) fn read(update: i64, chat: i64, message: &Value, bot: &Bot) -> Option<Incoming> {
    let from = &message["from"];
    // With a `sender_chat`, such as from an anonymous admin, `from` is only a placeholder.
    if from["is_bot"] == true || message["sender_chat"].is_object() {
        return None;
    }
    let is_text = message["text"].is_string();
    if !is_text && ATTACHMENTS.iter().all(|field| message[field].is_null()) {
        return None;
    }
    let sender = from["id"].as_i64()?.to_string();
    let is_direct = message["chat"]["type"] == "private";
    // A plain reply has a thread's id too.
    let topic = message["message_thread_id"]
        .as_i64()
        .filter(|_| message["is_topic_message"] == true);
    let chat = Chat {
        platform: "telegram".into(),
        id: chat.to_string(),
        thread: topic.map(|id| id.to_string()),
        person: is_direct.then(|| sender.clone()),
    };

    let file = file_in(message);
    let mut quoted = Vec::from_iter(replied_to(message, bot));
    let words = own_words(message, &mut quoted);
    let unmentioned = without_mention(&words, &bot.mention);
    let is_reply = message["reply_to_message"]["from"]["id"] == bot.id;
    let is_addressed = is_direct || is_reply || unmentioned.is_some();
    let text = match unmentioned.as_deref().unwrap_or(&words) {
        _ if !is_text && file.is_none() => None,
        "/start" => Some("/help".into()), // Telegram sends it when someone opens the chat
        text => Some(text.into()),
    };
    let name = from["first_name"].as_str().unwrap_or(&sender).to_owned();
    // Each video of an album is an update. Under one id, only the first is refused aloud.
    let id = match message["media_group_id"].as_str() {
        Some(album) if file.is_none() => format!("album:{album}"),
        _ => format!("{update}:{}", message["message_id"]),
    };
    let replied_file = || file_in(&message["reply_to_message"]).filter(|_| !is_reply);
    let files = Vec::from_iter(file.or_else(replied_file));
    Some(Incoming {
        id,
        chat,
        sender,
        name,
        text,
        quoted,
        files,
        is_addressed,
    })
}

/// The message's document or photo, if it has one.
fn file_in(message: &Value) -> Option<Attachment> {
    // A photo comes in several sizes, the largest last. An animation poses as a document.
    let photo = message["photo"].as_array().and_then(|sizes| sizes.last());
    let file = photo.or(message
        .get("document")
        .filter(|_| message["animation"].is_null()))?;
    Some(Attachment::on_platform(
        file["file_id"].as_str()?,
        file["file_name"].as_str(),
        file["file_size"].as_u64(),
    ))
}

/// What the sender wrote. The rest of the message is added to `quoted`.
fn own_words(message: &Value, quoted: &mut Vec<Quotation>) -> String {
    if let Some(author) = other_author(message) {
        quoted.push(Quotation::forwarded(author, words_of(message)));
        return String::new();
    }
    // Telegram counts an entity's place in UTF-16 units, and lists the entities in order.
    let units: Vec<u16> = words_of(message)
        .unwrap_or_default()
        .encode_utf16()
        .collect();
    let mut own = String::new();
    let mut done = 0;
    let entities = message["entities"]
        .as_array()
        .or(message["caption_entities"].as_array());
    for entity in entities.into_iter().flatten() {
        let is_quotation = entity["type"]
            .as_str()
            .is_some_and(|it| it.ends_with("blockquote"));
        if !is_quotation {
            continue;
        }
        let number = |name: &str| entity[name].as_u64().unwrap_or(0) as usize;
        let start = number("offset").clamp(done, units.len());
        let end = number("offset")
            .saturating_add(number("length"))
            .clamp(start, units.len());
        own += &String::from_utf16_lossy(&units[done..start]);
        quoted.push(Quotation::passage(&String::from_utf16_lossy(
            &units[start..end],
        )));
        done = end;
    }
    own + &String::from_utf16_lossy(&units[done..])
}

/// Who wrote the message, if its sender has forwarded it or has had an inline bot write it.
fn other_author(message: &Value) -> Option<Author<'_>> {
    if message["via_bot"].is_object() {
        return Some(named(&message["via_bot"]["first_name"]));
    }
    // Servers from before Bot API 7.0 have only the date.
    let is_forwarded = message["forward_origin"].is_object() || message["forward_date"].is_number();
    is_forwarded.then(|| author_in(&message["forward_origin"]))
}

fn replied_to(message: &Value, bot: &Bot) -> Option<Quotation> {
    // The sender may have picked out a part of it.
    let part = message["quote"]["text"].as_str();
    if message["external_reply"].is_object() {
        return Some(Quotation::replied_to(
            author_in(&message["external_reply"]["origin"]),
            part,
        ));
    }
    let original = &message["reply_to_message"];
    // Every message in a topic poses as a reply to the notice that the topic was made.
    if !original.is_object() || original["forum_topic_created"].is_object() {
        return None;
    }
    let author = match other_author(original) {
        Some(author) => author,
        None if original["from"]["id"] == bot.id => Author::Bot,
        None => named(&original["from"]["first_name"]),
    };
    Some(Quotation::replied_to(author, part.or(words_of(original))))
}

/// `origin` describes a user, a user who hides their account, a group or a channel.
fn author_in(origin: &Value) -> Author<'_> {
    let names = [
        &origin["sender_user"]["first_name"],
        &origin["sender_user_name"],
        &origin["sender_chat"]["title"],
        &origin["chat"]["title"],
    ];
    names
        .into_iter()
        .find_map(Value::as_str)
        .map_or(Author::Unknown, Author::Named)
}

fn named(name: &Value) -> Author<'_> {
    name.as_str().map_or(Author::Unknown, Author::Named)
}

fn words_of(message: &Value) -> Option<&str> {
    message["text"].as_str().or(message["caption"].as_str())
}

/// `None` if `text` does not mention the bot. `@bot_two` and `me@bot` do not, and `/help@bot` does.
fn without_mention(text: &str, mention: &str) -> Option<String> {
    let in_a_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let lower = text.to_ascii_lowercase();
    let mut places = lower
        .match_indices(mention)
        .map(|(at, _)| (at, at + mention.len()));
    let (start, end) = places.find(|(start, end)| {
        let before = &text[..*start];
        let after = &text[*end..];
        let is_command = before.starts_with('/') && !before.contains(' ');
        !after.starts_with(in_a_name) && (is_command || !before.ends_with(in_a_name))
    })?;
    Some(format!("{}{}", &text[..start], &text[end..]).trim().into())
}
