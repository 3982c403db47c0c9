//! Writes a request in the Messages protocol.

use crate::Role;
use crate::translation::layout::{self, Block};
use crate::wire::WireMessage;
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

/// The protocol refuses a blank text, and a failed result that has none.
const IN_PLACE_OF_NOTHING: &str = "(empty)";

/// One message. The user and the assistant take turns.
#[derive(Serialize)]
pub struct Turn<'a> {
    role: Role,
    /// Those of our messages that make it up, such as the results of several calls.
    #[serde(serialize_with = "write_blocks")]
    content: &'a [WireMessage<'a>],
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Value,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a RawValue,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: &'a str,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Kept(&'a Value),
}

/// The fields that only this protocol has.
pub fn settings(reply_limit: usize, system: Option<&str>, is_cached: bool) -> Map<String, Value> {
    let mut fields = Map::new();
    fields.insert("max_tokens".into(), reply_limit.into());
    if let Some(text) = system {
        let mut block = json!({"type": "text", "text": text});
        if is_cached {
            // The tools come before the system prompt, so this covers both. It outlasts a
            // compaction, and serves the next conversation too.
            block["cache_control"] = crate::cache::mark();
        }
        fields.insert("system".into(), vec![block].into());
    }
    fields
}

pub fn turns<'a>(history: &'a [WireMessage<'a>]) -> Vec<Turn<'a>> {
    let role_of = |message: &WireMessage| match message.role {
        Role::Tool => Role::User,
        role => role,
    };
    let groups = history.chunk_by(|a, b| role_of(a) == role_of(b));
    let turns = groups.map(|content| Turn {
        role: role_of(&content[0]),
        content,
    });
    turns.filter(|turn| turn.role != Role::System).collect()
}

fn write_blocks<S: Serializer>(messages: &[WireMessage], serializer: S) -> Result<S::Ok, S::Error> {
    let mut list = serializer.serialize_seq(None)?;
    for message in messages {
        let is_blank = message.content.chars().all(char::is_whitespace);
        let text = if is_blank {
            IN_PLACE_OF_NOTHING
        } else {
            &message.content
        };
        match message.role {
            Role::System | Role::User => {
                for picture in &message.pictures {
                    let source = json!({"type": "base64", "media_type": picture.media_type, "data": picture.base64});
                    list.serialize_element(&Content::Image { source })?;
                }
                list.serialize_element(&Content::Text { text })?;
            }
            Role::Tool => list.serialize_element(&Content::ToolResult {
                tool_use_id: message.tool_call_id.as_deref().unwrap_or_default(),
                content: text,
                is_error: message.is_failure,
            })?,
            Role::Assistant => {
                for block in layout::blocks(message) {
                    list.serialize_element(&content_of(block))?;
                }
            }
        }
    }
    list.end()
}

fn content_of(block: Block) -> Content {
    match block {
        Block::Kept(block) => Content::Kept(block),
        Block::Text { text, .. } => Content::Text { text },
        Block::Call { call, .. } => Content::ToolUse {
            id: &call.id,
            name: call.function.name,
            input: call.input,
        },
    }
}

/// The positions of the turns that end a cached prefix. The last turn's mark writes the cache for the
/// next request. The other stands where the previous request ended, because the provider looks only
/// 20 blocks back from a mark for what it has cached.
pub fn cache_marks(turns: usize) -> Vec<usize> {
    [turns.checked_sub(3), turns.checked_sub(1)]
        .into_iter()
        .flatten()
        .collect()
}
