//! What came of a tool call.

use crate::{Kind, Message, Part, Role, ToolCall};
use text::redaction::redact_result;
use text::{MAX_OUTPUT_BYTES, clip};

/// What a tool gives back. Most tools return a `String`, which becomes one plain part.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub parts: Vec<Part>,
}

impl Output {
    pub fn new(kind: Kind, text: impl Into<String>) -> Self {
        Self {
            parts: vec![Part::new(kind, text)],
        }
    }

    /// Adds a part at the end, unless `text` is empty.
    pub fn add(&mut self, kind: Kind, text: &str) {
        if !text.is_empty() {
            self.parts.push(Part::new(kind, text));
        }
    }
}

impl From<String> for Output {
    fn from(text: String) -> Self {
        Self::new(Kind::Plain, text)
    }
}

/// The model gets only the text. The program goes by the variant, because a file or a command's
/// output can say anything, "Error" and "not run" included.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Done(Output),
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

    /// The output, or the reason.
    pub fn detail(&self) -> String {
        match self {
            Self::Done(output) => output.parts.iter().map(|part| part.text.as_str()).collect(),
            Self::Failed(reason) | Self::NotRun(reason) => reason.clone(),
        }
    }

    /// What the model gets, as one text.
    pub fn text(&self) -> String {
        self.for_model().into_iter().map(|part| part.text).collect()
    }

    fn for_model(&self) -> Vec<Part> {
        match self {
            Self::Done(output) => {
                let redact = |part: &Part| Part::new(part.kind.clone(), redact_result(&part.text));
                output.parts.iter().map(redact).collect()
            }
            Self::Failed(reason) | Self::NotRun(reason) => {
                let error = format!("Error: {}", redact_result(reason));
                // A reason may repeat an argument, and that can be of any length.
                vec![Part::new(Kind::Plain, clip(&error, MAX_OUTPUT_BYTES))]
            }
        }
    }
}

impl Message {
    /// The result of `call`. Unlike [`Message::tool`], it keeps whether the call worked.
    pub fn result(call: &ToolCall, outcome: &Outcome) -> Self {
        Self {
            parts: outcome.for_model(),
            failed: Some(!outcome.is_done()),
            ..Self::tool(call, "")
        }
    }

    /// Whether this is the result of a call that failed or was not run.
    pub fn is_failure(&self) -> bool {
        // Results that were stored without the field have only their text to go by.
        let looks_failed = || self.role == Role::Tool && self.text().starts_with("Error:");
        self.failed.unwrap_or_else(looks_failed)
    }
}
