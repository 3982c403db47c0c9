//! A message as JSON, which is how databases hold it.
//!
//! `content` is the whole text as the model reads it, so that any SQLite client can show it. `parts`
//! says how many of its bytes belong to each part.

use crate::{Kind, Message, Part, Role, ToolCall};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

/// A new field needs a default, or older rows could not be read.
#[derive(Serialize, Deserialize)]
struct Stored {
    role: Role,
    content: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    parts: Option<Vec<Span>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    calls: Vec<ToolCall>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    call_id: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    thinking: String,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    provider_fields: Map<String, Value>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    author: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    verbatim: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    failed: Option<bool>,
}

#[derive(Serialize, Deserialize)]
struct Span {
    #[serde(flatten)]
    kind: Kind,
    /// The length of the part, with its label if it has one.
    bytes: usize,
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let span_of = |part: &Part| Span {
            kind: part.kind.clone(),
            bytes: self.role.label_for(&part.kind).len() + part.text.len(),
        };
        // All that a model writes is plain text, so its messages need no list.
        let has_kinds = self.role != Role::Assistant;
        let stored = Stored {
            role: self.role,
            content: self.text().into_owned(),
            parts: has_kinds.then(|| self.parts.iter().map(span_of).collect()),
            calls: self.calls.clone(),
            call_id: self.call_id.clone(),
            thinking: self.thinking.clone(),
            provider_fields: self.provider_fields.clone(),
            author: self.author.clone(),
            verbatim: self.verbatim.clone(),
            failed: self.failed,
        };
        stored.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Message {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let stored = Stored::deserialize(deserializer)?;
        let parts = match stored.parts {
            // If someone has edited the row, its text is kept, but nothing is claimed of it.
            Some(spans) => split(&stored.content, spans, stored.role)
                .unwrap_or_else(|| vec![Part::new(Kind::Plain, stored.content)]),
            None if stored.role == Role::Assistant => vec![Part::new(Kind::Plain, stored.content)],
            None => vec![Part::new(Kind::Unsorted, stored.content)],
        };
        Ok(Self {
            role: stored.role,
            parts,
            calls: stored.calls,
            call_id: stored.call_id,
            thinking: stored.thinking,
            provider_fields: stored.provider_fields,
            author: stored.author,
            verbatim: stored.verbatim,
            failed: stored.failed,
        })
    }
}

/// Returns `None` if the spans don't fit the content.
fn split(content: &str, spans: Vec<Span>, role: Role) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    let mut rest = content;
    for span in spans {
        let (labelled, after) = rest.split_at_checked(span.bytes)?;
        let text = labelled.strip_prefix(role.label_for(&span.kind))?;
        parts.push(Part::new(span.kind, text));
        rest = after;
    }
    rest.is_empty().then_some(parts)
}
