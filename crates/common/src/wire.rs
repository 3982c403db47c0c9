//! Prepares the messages of a request. One bad message would make a server refuse this request and
//! every later one, so what is known to offend is repaired on the way out; the history is not changed.
//! The result has the form of `/chat/completions`, and `api` writes the other protocols from it.
//!
//! Pairing calls with results is left to the loop, where the lesson on it is.

use crate::config::Config;
use crate::presets::MissingReasoning;
use crate::sent_pictures::{Batch, WirePicture};
use crate::stale::StaleReasoning;
use crate::{Api, Message, Role, ToolCall};
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};
use std::borrow::Cow;
use std::collections::{HashSet, VecDeque};
use std::sync::LazyLock;

static EMPTY_OBJECT: LazyLock<Box<RawValue>> =
    LazyLock::new(|| RawValue::from_string("{}".into()).unwrap_or_default());
/// Shorter JSON can't be nested more than 127 deep.
const SHALLOW_BYTES: usize = 256;

#[derive(Serialize)]
pub struct WireMessage<'a> {
    pub(crate) role: Role,
    pub(crate) content: Cow<'a, str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) tool_calls: Vec<WireCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tool_call_id: Option<Cow<'a, str>>,
    #[serde(flatten)]
    pub(crate) provider_fields: Option<&'a Map<String, Value>>,
    #[serde(rename = "reasoning_content", skip_serializing_if = "Option::is_none")]
    blank_reasoning: Option<&'static str>,
    /// For a result. Only Messages has a field for it.
    #[serde(skip)]
    pub(crate) is_failure: bool,
    /// Only a user's message has any. Each protocol writes them in its own way, but always before the
    /// text, since models answer better when the question comes last.
    #[serde(skip)]
    pub(crate) pictures: Vec<WirePicture<'a>>,
    /// Whether it is a reply that we have made up.
    #[serde(skip)]
    is_filler: bool,
}

#[derive(Serialize)]
pub struct WireCall<'a> {
    pub id: Cow<'a, str>,
    r#type: &'static str,
    pub function: WireFunction<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    extra_content: Option<&'a Value>,
    /// The arguments as Messages takes them.
    #[serde(skip)]
    pub input: &'a RawValue,
}

#[derive(Serialize)]
pub struct WireFunction<'a> {
    pub name: &'a str,
    /// Always a JSON object.
    pub arguments: &'a str,
}

pub fn messages<'a>(
    config: &Config,
    history: &'a [Message],
    stale: &StaleReasoning,
) -> Vec<WireMessage<'a>> {
    let mut ids = Ids::default();
    let author = config.author();
    let mut wire: Vec<WireMessage> = Vec::with_capacity(history.len());
    for message in history {
        let mut next = WireMessage::new(message.role, message.text());
        let previous = wire.last().map(|previous| previous.role);
        match message.role {
            Role::System if previous.is_some() => next.role = Role::User,
            Role::User => wire.extend(filler_before_user(config, previous)),
            Role::Assistant if message.is_blank() => continue,
            Role::Assistant => {
                ids.open.clear();
                // Not all stored messages name their author. Hosted providers are the strict ones,
                // and none of them needs the fields of an earlier turn.
                let is_own = match &message.author {
                    Some(theirs) => *theirs == author,
                    None => !config.preset.is_hosted() && config.api == Api::Chat,
                };
                next.tool_calls = message
                    .calls
                    .iter()
                    .map(|call| wire_call(call, is_own, &mut ids))
                    .collect();
                let wants_fields = is_own && !stale.contains(message);
                next.provider_fields = wants_fields.then_some(&message.provider_fields);
                next.blank_reasoning = blank_reasoning(config, &next);
            }
            Role::Tool => {
                next.tool_call_id = Some(ids.close(&message.call_id));
                next.is_failure = message.failed == Some(true);
            }
            Role::System => {}
        }
        wire.push(next);
    }
    wire
}

/// Mistral's templates refuse a user's message straight after a result.
fn filler_before_user(config: &Config, previous: Option<Role>) -> Option<WireMessage<'static>> {
    let is_needed = previous == Some(Role::Tool) && config.model.to_lowercase().contains("stral");
    is_needed.then(|| WireMessage {
        is_filler: true,
        ..WireMessage::new(Role::Assistant, "(stopped)".into())
    })
}

/// Puts each batch of pictures just before the reply that it led to. `/chat/completions` has no place
/// for a picture in a result, so for all three protocols it goes in a user's message after the results.
pub(crate) fn with_pictures<'a>(
    config: &Config,
    messages: Vec<WireMessage<'a>>,
    batches: Vec<Batch<'a>>,
) -> Vec<WireMessage<'a>> {
    let mut batches = batches.into_iter();
    let mut wire = Vec::new();
    for message in messages {
        if message.role == Role::Assistant && !message.is_filler {
            add_batch(config, batches.next().unwrap_or_default(), &mut wire);
        }
        wire.push(message);
    }
    for batch in batches {
        add_batch(config, batch, &mut wire);
    }
    wire
}

fn add_batch<'a>(config: &Config, batch: Batch<'a>, wire: &mut Vec<WireMessage<'a>>) {
    if batch.sent.is_empty() && batch.left_out == 0 {
        return;
    }
    join_last_user_messages(wire);
    let previous = wire.last().map(|previous| previous.role);
    if previous != Some(Role::User) {
        wire.extend(filler_before_user(config, previous));
        wire.push(WireMessage::new(
            Role::User,
            "[The pictures in those results]".into(),
        ));
    }
    let Some(last) = wire.last_mut() else { return };
    last.pictures.extend(batch.sent);
    if batch.left_out > 0 {
        let which = if last.pictures.is_empty() {
            "those pictures".into()
        } else {
            format!("the first {} of those pictures", batch.left_out)
        };
        *last.content.to_mut() +=
            &format!("\n[You can't see {which}. Do not guess: say so if it matters.]");
    }
}

/// A picture named with `@` is in a message of its own, after the question about it. A model does
/// better with both in one message, and some templates refuse two of the user's in a row.
fn join_last_user_messages(wire: &mut Vec<WireMessage>) {
    while let [.., earlier, last] = wire.as_mut_slice()
        && earlier.role == Role::User
        && last.role == Role::User
    {
        *earlier.content.to_mut() += &format!("\n\n{}", last.content.trim_start());
        wire.pop();
    }
}

impl<'a> WireMessage<'a> {
    /// The message for `/chat/completions`, whose content is a list if there are pictures in it.
    pub(crate) fn with_listed_content(&self) -> Value {
        let mut content = Vec::new();
        for picture in &self.pictures {
            content.push(json!({"type": "image_url", "image_url": {"url": picture.as_url()}}));
        }
        content.push(json!({"type": "text", "text": self.content}));
        json!({"role": self.role, "content": content})
    }

    fn new(role: Role, text: Cow<'a, str>) -> Self {
        // A key can come in any text: an attached file, a rule, or something that was pasted.
        let content = match text {
            Cow::Borrowed(text) => text::redaction::redact(text),
            Cow::Owned(text) => Cow::Owned(text::redaction::redact(&text).into_owned()),
        };
        Self {
            role,
            content,
            tool_calls: Vec::new(),
            tool_call_id: None,
            provider_fields: None,
            blank_reasoning: None,
            is_failure: false,
            pictures: Vec::new(),
            is_filler: false,
        }
    }
}

fn wire_call<'a>(call: &'a ToolCall, is_own: bool, ids: &mut Ids<'a>) -> WireCall<'a> {
    let legal = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    let name_is_legal = (1..=64).contains(&call.name.len()) && call.name.chars().all(legal);
    let input = as_object(call).unwrap_or(&EMPTY_OBJECT);
    let function = WireFunction {
        name: if name_is_legal {
            &call.name
        } else {
            "invalid_name"
        },
        arguments: input.get(),
    };
    let extra_content = call.extra_content.as_ref().filter(|_| is_own);
    WireCall {
        id: ids.open(&call.id, is_own),
        r#type: "function",
        function,
        extra_content,
        input,
    }
}

/// The call's arguments, if they are a JSON object that any server can read. Every request checks
/// every call in the history, so this avoids building a `Value` where it can.
fn as_object(call: &ToolCall) -> Option<&RawValue> {
    let raw: &RawValue = serde_json::from_str(&call.arguments).ok()?;
    // A `RawValue` may still be nested too deep, or hold half of an escaped character.
    let is_plain = raw.get().len() < SHALLOW_BYTES && !raw.get().contains("\\u");
    let is_object = if is_plain {
        raw.get().starts_with('{')
    } else {
        call.parse_arguments().is_ok()
    };
    is_object.then_some(raw)
}

fn blank_reasoning(config: &Config, message: &WireMessage) -> Option<&'static str> {
    let has_own = message
        .provider_fields
        .is_some_and(|it| it.contains_key("reasoning_content"));
    match config.preset.reasoning {
        _ if has_own => None,
        MissingReasoning::EmptyOnEveryMessage => Some(""),
        MissingReasoning::SpaceOnCalls if !message.tool_calls.is_empty() => Some(" "),
        _ => None,
    }
}

/// Some models reuse ids, and some servers refuse a repeated one. Only the repeats and another
/// provider's ids are renamed, because Kimi reads its own.
#[derive(Default)]
struct Ids<'a> {
    used: HashSet<Cow<'a, str>>,
    /// Calls that await their results: the id in the history, and the id on the wire.
    open: VecDeque<(&'a str, Cow<'a, str>)>,
}

impl<'a> Ids<'a> {
    fn open(&mut self, id: &'a str, is_own: bool) -> Cow<'a, str> {
        let mut number = self.used.len();
        let mut unique = if is_own {
            Cow::from(id)
        } else {
            format!("call{number:05}").into()
        };
        while !self.used.insert(unique.clone()) {
            unique = format!("call{number:05}").into();
            number += 1;
        }
        self.open.push_back((id, unique.clone()));
        unique
    }

    fn close(&mut self, id: &'a str) -> Cow<'a, str> {
        let position = self.open.iter().position(|(original, _)| *original == id);
        position
            .and_then(|at| self.open.remove(at))
            .map_or(id.into(), |(_, unique)| unique)
    }
}
