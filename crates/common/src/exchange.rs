//! What goes to the model, and what comes back.

use crate::{Message, ToolSpec};
use serde::{Deserialize, Serialize};

/// Everything that the model gets to see: it remembers nothing between requests.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    pub message: Message,
    pub usage: Usage,
    /// Why nothing may be done with this reply (cut off, empty, unreadable), worded for the model.
    pub flaw: Option<String>,
    /// Something that the user should know.
    pub warning: Option<String>,
    /// What to tell the model, if some of its calls were left out of the message.
    pub(crate) dropped: Option<String>,
}

impl Reply {
    /// Whether the model has finished: the reply is whole, and calls nothing.
    pub fn is_answer(&self) -> bool {
        self.flaw.is_none() && self.message.calls.is_empty()
    }

    /// The message that sends a flawed reply back. If it has calls, their results do that instead.
    pub fn complaint(&self) -> Option<Message> {
        let flaw = self.flaw.as_ref().filter(|_| self.message.calls.is_empty());
        flaw.or(self.dropped.as_ref()).map(Message::user)
    }

    /// Whether the reply is an answer, or has at least one call that can be read.
    pub fn is_usable(&self) -> bool {
        let calls = &self.message.calls;
        let readable = calls.is_empty() || calls.iter().any(|call| call.parse_arguments().is_ok());
        self.flaw.is_none() && readable
    }
}

/// Tokens, as the server counted them or else as we estimated them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub input: usize,
    pub output: usize,
    /// The part of `input` that came from the provider's cache.
    pub cached: usize,
    pub estimated: bool,
}

impl Usage {
    pub fn total(&self) -> usize {
        self.input.saturating_add(self.output)
    }
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
        self.cached = self.cached.saturating_add(other.cached);
        self.estimated = self.estimated || other.estimated;
    }
}

impl std::fmt::Display for Usage {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let about = if self.estimated { "about " } else { "" };
        write!(f, "{about}{} tokens in, {} out", self.input, self.output)
    }
}
