//! Words that came with a message, but that its sender did not write.

use serde::{Deserialize, Serialize};
use std::fmt;
use text::redaction::redact;
use text::{clip, one_line};

const MAX_BYTES: usize = 16 * 1024;
const LINE_ENDS: [char; 7] = [
    '\n', '\r', '\u{b}', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}',
];

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Quotation {
    /// How it came, and from whom, such as `Forwarded from "Eve"`.
    origin: String,
    text: String,
}

/// Who wrote a quoted message.
#[derive(Clone, Copy)]
pub enum Author<'a> {
    Bot,
    /// People choose their own names, so a name proves nothing.
    Named(&'a str),
    Unknown,
}

impl Quotation {
    /// `text` is `None` for a picture and the like, and for a message that we could not get.
    pub fn forwarded(author: Author, text: Option<&str>) -> Self {
        Self::new(format!("Forwarded from {author}"), text)
    }

    /// The earlier message that a reply answers.
    pub fn replied_to(author: Author, text: Option<&str>) -> Self {
        Self::new(format!("In reply to this message from {author}"), text)
    }

    /// A passage that the sender has formatted as a quotation.
    pub fn passage(text: &str) -> Self {
        Self::new("Quoted in the message".into(), Some(text))
    }

    fn new(origin: String, text: Option<&str>) -> Self {
        let text = redact(text.unwrap_or("[Its content is not available.]").trim());
        Self {
            origin,
            text: clip(&text, MAX_BYTES).into(),
        }
    }
}

/// Every line begins with `>`, so nothing in the text can pass for the end of the quotation.
impl fmt::Display for Quotation {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:", self.origin)?;
        self.text
            .split(LINE_ENDS)
            .try_for_each(|line| write!(f, "\n> {line}"))
    }
}

impl fmt::Display for Author<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bot => write!(f, "you"),
            Self::Named(name) => write!(f, "{:?}", one_line(name, 40)),
            Self::Unknown => write!(f, "someone"),
        }
    }
}
