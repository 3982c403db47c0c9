//! The records of a trace. lessons/reference/traces.md describes their format.

use common::{Error, Protocol, Usage};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub agent: String,
    pub model: String,
    pub protocol: Protocol,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub strict: bool,
    pub window: usize,
    /// True when the replies were written in advance and no model gave them.
    pub scripted: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Record {
    Start(Header),
    /// A message or a slash command from the user.
    Input {
        text: String,
    },
    /// A message from the user that arrived during a turn, and joined it.
    Joined {
        text: String,
    },
    /// The first record of a child. It and the child's others have the child's number.
    Child {
        name: String,
    },
    /// Each distinct message is written once, in `new`, and numbered from 0 in its conversation, so
    /// the file grows linearly. `messages` lists this request's as half-open ranges of those numbers.
    Request {
        messages: Vec<[usize; 2]>,
        new: Vec<Value>,
        /// The rest of the body, when it differs from the previous request's.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        settings: Option<Map<String, Value>>,
    },
    Reply {
        latency_ms: u64,
        usage: Usage,
        body: Value,
    },
    Error {
        latency_ms: u64,
        error: Error,
    },
    /// A question to the user, and the answer.
    Choice {
        question: String,
        answer: String,
    },
    Tool {
        name: String,
        arguments: String,
        ok: bool,
        result: String,
        latency_ms: u64,
        /// Whether the call never started.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        refused: bool,
    },
    Stop {
        reason: String,
        message: String,
    },
    /// A kind that a later release added.
    #[serde(other)]
    Unknown,
}
