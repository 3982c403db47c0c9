//! Writes a request in the Responses protocol.

use crate::Role;
use crate::translation::layout::{self, Block};
use crate::wire::WireMessage;
use serde::Serialize;
use serde_json::{Map, Value, json};

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item<'a> {
    Message {
        role: Role,
        content: &'a str,
        /// Whether an assistant's text is a remark on the way, or its answer.
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
    },
    /// An assistant's message in the form that it came in. Its id ties it to the reasoning before it.
    #[serde(rename = "message")]
    OutputMessage {
        id: &'a str,
        role: Role,
        status: &'static str,
        content: [OutputText<'a>; 1],
        #[serde(skip_serializing_if = "Option::is_none")]
        phase: Option<&'a str>,
    },
    #[serde(rename = "message")]
    MessageWithPictures {
        role: Role,
        content: Vec<Value>,
    },
    FunctionCall {
        #[serde(skip_serializing_if = "Option::is_none")]
        id: Option<&'a str>,
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: &'a str,
    },
    #[serde(untagged)]
    Kept(&'a Value),
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "output_text")]
pub struct OutputText<'a> {
    text: &'a str,
    annotations: [(); 0],
}

/// The fields that only this protocol has.
pub fn settings(system: Option<&str>) -> Map<String, Value> {
    let mut fields = Map::new();
    // By default the provider stores each conversation. We never ask for one again.
    fields.insert("store".into(), false.into());
    fields.insert("instructions".into(), system.into());
    fields
}

pub fn items<'a>(history: &'a [WireMessage<'a>]) -> Vec<Item<'a>> {
    let mut items = Vec::with_capacity(history.len());
    for message in history {
        match message.role {
            Role::System => {}
            Role::User if !message.pictures.is_empty() => items.push(with_pictures(message)),
            Role::User => items.push(Item::Message {
                role: Role::User,
                content: &message.content,
                phase: None,
            }),
            Role::Tool => items.push(Item::FunctionCallOutput {
                call_id: message.tool_call_id.as_deref().unwrap_or_default(),
                output: &message.content,
            }),
            Role::Assistant => items.extend(layout::blocks(message).into_iter().map(item_of)),
        }
    }
    items
}

fn with_pictures<'a>(message: &WireMessage) -> Item<'a> {
    let mut content = Vec::new();
    for picture in &message.pictures {
        content
            .push(json!({"type": "input_image", "image_url": picture.as_url(), "detail": "auto"}));
    }
    content.push(json!({"type": "input_text", "text": message.content}));
    Item::MessageWithPictures {
        role: Role::User,
        content,
    }
}

fn item_of(block: Block) -> Item {
    let role = Role::Assistant;
    match block {
        Block::Kept(item) => Item::Kept(item),
        Block::Text { text, slot } => match (slot["id"].as_str(), slot["phase"].as_str()) {
            (Some(id), phase) => Item::OutputMessage {
                id,
                role,
                status: "completed",
                content: [OutputText {
                    text,
                    annotations: [],
                }],
                phase,
            },
            (None, phase) => Item::Message {
                role,
                content: text,
                phase,
            },
        },
        Block::Call { call, slot } => Item::FunctionCall {
            id: slot["id"].as_str(),
            call_id: &call.id,
            name: call.function.name,
            arguments: call.function.arguments,
        },
    }
}
