//! What an event says, and whether it says it to the bot.

use super::{is_id, list, media};
use crate::{Attachment, Author, Quotation};
use serde_json::Value;

/// Matrix has no standard mark on a forwarded message yet. These are the ones that apps set.
const FORWARD_MARKS: [&str; 5] = [
    "m.forwarded",
    "org.matrix.msc4553.forwarded",
    "com.famedly.app.forwarded",
    "moe.sable.message.forward",
    "xyz.extera.forward",
];

/// A person's new message. It borrows from its event.
pub struct Message<'a> {
    pub id: &'a str,
    pub sender: &'a str,
    /// The id of the event at which its thread starts.
    pub thread: Option<&'a str>,
    /// The id of the event that it replies to.
    pub reply_to: Option<&'a str>,
    /// Whether it is the first in its thread, and so answers the event at which that starts.
    pub opens_thread: bool,
    pub is_text: bool,
    pub file: Option<Attachment>,
    /// What it forwards, or the passages that it sets as quotations.
    pub quoted: Vec<Quotation>,
    /// The rest. For a picture or a file, its caption.
    body: String,
    mentions: &'a [Value],
}

/// A message's words, without the mention of the bot.
#[derive(Debug, PartialEq)]
pub struct Words {
    pub text: String,
    pub mentions_bot: bool,
}

impl<'a> Message<'a> {
    /// `None` for any other event, such as an edit, a bot's notice or one of our own.
    pub fn read(event: &'a Value, bot: &str) -> Option<Self> {
        let content = &event["content"];
        let relation = &content["m.relates_to"];
        // A message that has been deleted has no content, and so neither a kind nor a body.
        let kind = match event["type"].as_str()? {
            "m.room.message" => content["msgtype"].as_str()?,
            "m.sticker" => "m.sticker",
            _ => return None,
        };
        let sender = event["sender"].as_str().filter(|id| is_id('@', id))?;
        if sender == bot || kind == "m.notice" || relation["rel_type"] == "m.replace" {
            return None;
        }

        let event_id = |value: &'a Value| value["event_id"].as_str().filter(|id| is_id('$', id));
        let thread = event_id(relation).filter(|_| relation["rel_type"] == "m.thread");
        // For old apps, every message in a thread poses as a reply to the one before.
        let is_posing = relation["is_falling_back"] == true;
        let reply_to = event_id(&relation["m.in_reply_to"]);
        let is_forwarded = FORWARD_MARKS.iter().any(|mark| !content[mark].is_null());
        let mut quoted = Vec::new();
        let mut body = body_of(event)?.to_owned();
        let file = media::file_in(event);
        if file.is_some() && !media::has_caption(content) {
            body.clear();
        }
        if is_forwarded {
            quoted.push(Quotation::forwarded(Author::Unknown, Some(&body)));
            body.clear();
        } else if has_blockquote(content) {
            body = without_passages(&body, &mut quoted);
        }
        Some(Self {
            id: event_id(event)?,
            sender,
            thread,
            reply_to: reply_to.filter(|_| !is_posing),
            opens_thread: thread.is_some() && reply_to == thread,
            is_text: kind == "m.text" || kind == "m.emote",
            file,
            quoted,
            body,
            mentions: if is_forwarded {
                &[]
            } else {
                list(&content["m.mentions"]["user_ids"])
            },
        })
    }

    /// `name` is what the bot is called in the room.
    pub fn words(&self, bot: &str, name: Option<&str>) -> Words {
        let body = self.body.trim();
        let is_listed = self.mentions.iter().any(|id| id == bot);
        let short_id = bot.trim_start_matches('@').split(':').next();
        let mut names = name
            .into_iter()
            .chain(short_id)
            .filter(|name| !name.is_empty());
        let rest = after_link(body, bot)
            .map(str::to_owned)
            .or_else(|| without_id(body, bot))
            .or_else(|| {
                names
                    .find_map(|name| after_name(body, name, is_listed))
                    .map(Into::into)
            });
        let mentions_bot = is_listed || rest.is_some();
        Words {
            text: rest.as_deref().unwrap_or(body).trim().into(),
            mentions_bot,
        }
    }
}

/// The text of any message, less the copy of the one that it replies to.
pub fn body_of(event: &Value) -> Option<&str> {
    let body = event["content"]["body"].as_str()?;
    let is_reply = event["content"]["m.relates_to"]["m.in_reply_to"].is_object();
    Some(if is_reply { without_quote(body) } else { body })
}

/// Whether the sender's app has set a part of the text as a quotation.
fn has_blockquote(content: &Value) -> bool {
    let html = content["formatted_body"].as_str().unwrap_or_default();
    let after_reply = html
        .split_once("</mx-reply>")
        .map_or(html, |(_, after)| after);
    after_reply.contains("<blockquote")
}

/// Moves each run of lines that begin with `>` to `quoted`, unless it is in a block of code.
fn without_passages(body: &str, quoted: &mut Vec<Quotation>) -> String {
    let lines: Vec<&str> = body.split_inclusive('\n').collect();
    let is_quoted = |line: &str| line.trim_start().starts_with('>');
    let mut own = String::new();
    for run in lines.chunk_by(|line, next| is_quoted(line) == is_quoted(next)) {
        let is_in_code = own.matches("```").count() % 2 == 1;
        if is_quoted(run[0]) && !is_in_code {
            let unmarked = run.iter().map(|line| line.trim_start_matches(['>', ' ']));
            quoted.push(Quotation::passage(&String::from_iter(unmarked)));
        } else {
            own += &run.concat();
        }
    }
    own
}

/// Older apps begin a reply with the message that it answers, as in `> <@ann:example.org> Hello`.
fn without_quote(mut body: &str) -> &str {
    if !body.starts_with("> <") && !body.starts_with("> * <") {
        return body;
    }
    while body.starts_with('>') {
        body = body.split_once('\n').map_or("", |(_, rest)| rest);
    }
    body
}

/// What follows `[Bot](https://matrix.to/#/@bot:example.org)`, which is a mention in Markdown.
fn after_link<'a>(body: &'a str, bot: &str) -> Option<&'a str> {
    let (_, target) = body.strip_prefix('[')?.split_once("](")?;
    let rest = target.strip_prefix(&format!("https://matrix.to/#/{bot})"))?;
    Some(rest.trim_start_matches(is_pause))
}

/// `None` if `body` does not have the id. `@bot:example.org.uk` is somebody else.
fn without_id(body: &str, bot: &str) -> Option<String> {
    let goes_on = |after: &str| {
        let after = after.strip_prefix(['.', '-']).unwrap_or(after);
        let is_port = |rest: &str| rest.starts_with(|c: char| c.is_ascii_digit());
        after.starts_with(|c: char| c.is_ascii_alphanumeric())
            || after.strip_prefix(':').is_some_and(is_port)
    };
    let (start, _) = body
        .match_indices(bot)
        .find(|(at, _)| !goes_on(&body[at + bot.len()..]))?;
    let before = &body[..start];
    let after = &body[start + bot.len()..];
    if before.is_empty() {
        return Some(after.trim_start_matches(is_pause).into());
    }
    Some(format!("{before}{after}"))
}

/// What follows `Bot:`. If the app has said that the bot `is_mentioned`, `Bot` alone will do.
fn after_name<'a>(body: &'a str, name: &str, is_mentioned: bool) -> Option<&'a str> {
    let has_sign = body.starts_with('@');
    let (start, rest) = body
        .strip_prefix('@')
        .unwrap_or(body)
        .split_at_checked(name.len())?;
    if has_sign && rest.starts_with(':') && !rest.starts_with(": ") {
        return None; // the id of a namesake on another server
    }
    let is_whole_word = rest.is_empty() || rest.starts_with(is_pause);
    let is_called = rest.starts_with([':', '：']) || is_mentioned && is_whole_word;
    (is_called && start.eq_ignore_ascii_case(name)).then(|| rest.trim_start_matches(is_pause))
}

/// What people put between a name and what they have to say.
fn is_pause(c: char) -> bool {
    c.is_whitespace() || [':', '：', ',', '，'].contains(&c)
}
