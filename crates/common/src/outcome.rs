//! What came of a tool call.

use crate::{Message, ToolCall};
use text::{MAX_OUTPUT_BYTES, clip};

/// The model gets only the text. The program goes by the variant, because a file or a command's
/// output can say anything, "Error" and "not run" included.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// With the data.
    Done(String),
    /// It started, so it may have had an effect. With the reason, and what to try next.
    Failed(String),
    /// It never started: it was invalid, switched off, declined or over a limit. With the reason.
    NotRun(String),
}

impl Outcome {
    pub fn is_done(&self) -> bool {
        matches!(self, Self::Done(_))
    }

    pub fn has_run(&self) -> bool {
        !matches!(self, Self::NotRun(_))
    }

    /// The data, or the reason.
    pub fn detail(&self) -> &str {
        let (Self::Done(text) | Self::Failed(text) | Self::NotRun(text)) = self;
        text
    }

    /// What the model gets.
    pub fn text(&self) -> String {
        let detail = text::redaction::redact_result(self.detail());
        match self {
            Self::Done(_) => detail.into_owned(),
            // A reason may repeat an argument, and that can be of any length.
            _ => clip(&format!("Error: {detail}"), MAX_OUTPUT_BYTES).into_owned(),
        }
    }
}

impl Message {
    /// The result of `call`. Unlike [`Message::tool`], it keeps whether the call worked.
    pub fn result(call: &ToolCall, outcome: &Outcome) -> Self {
        Self { failed: Some(!outcome.is_done()), ..Self::tool(call, outcome.text()) }
    }

    /// Whether this is the result of a call that failed or was not run.
    pub fn is_failure(&self) -> bool {
        // Results that were stored without the field have only their text to go by.
        let looks_failed = || self.role == crate::Role::Tool && self.content.starts_with("Error:");
        self.failed.unwrap_or_else(looks_failed)
    }
}
