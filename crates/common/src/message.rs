//! What a conversation is made of.

use crate::picture::Picture;
use crate::{Kind, LABEL, Part};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::borrow::Cow;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

impl Role {
    /// What goes before a part of that kind, in a message of this role. It is usually nothing.
    pub(crate) fn label_for(self, kind: &Kind) -> &'static str {
        if self == Role::User && kind.is_labelled() {
            LABEL
        } else {
            ""
        }
    }
}

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub role: Role,
    pub parts: Vec<Part>,
    /// The tools that an assistant message asks for.
    pub calls: Vec<ToolCall>,
    /// The call that a tool message answers.
    pub call_id: String,
    /// The model's thinking, wherever in the reply it stood.
    pub thinking: String,
    /// Fields that the provider wants back exactly as it sent them.
    pub(crate) provider_fields: Map<String, Value>,
    /// The server and the model that wrote it. Only they get its private fields back.
    pub(crate) author: Option<String>,
    /// In the JSON protocol, the reply as the model wrote it.
    pub verbatim: Option<String>,
    /// In a tool message, whether the call failed. It is stored, and never sent.
    pub(crate) failed: Option<bool>,
}

impl Message {
    pub fn system(text: impl Into<String>) -> Self {
        Self::new(Role::System, Part::new(Kind::Plain, text))
    }

    /// A message in the user's role that no person has typed, such as a subagent's task.
    pub fn user(text: impl Into<String>) -> Self {
        Self::of_kind(Kind::Plain, text)
    }

    /// A message in the user's role, with one part of that kind.
    pub fn of_kind(kind: Kind, text: impl Into<String>) -> Self {
        Self::new(Role::User, Part::new(kind, text))
    }

    pub fn assistant(text: impl Into<String>, calls: Vec<ToolCall>) -> Self {
        Self {
            calls,
            ..Self::new(Role::Assistant, Part::new(Kind::Plain, text))
        }
    }

    /// The result of `call`.
    pub fn tool(call: &ToolCall, text: impl Into<String>) -> Self {
        Self {
            call_id: call.id.clone(),
            ..Self::new(Role::Tool, Part::new(Kind::Plain, text))
        }
    }

    /// Adds a part at the end.
    pub fn add(&mut self, kind: Kind, text: impl Into<String>) {
        self.parts.push(Part::new(kind, text));
    }

    /// Replaces all the parts with one plain text.
    pub fn set_text(&mut self, text: impl Into<String>) {
        self.parts = vec![Part::new(Kind::Plain, text)];
    }

    /// The whole message, as the model reads it.
    pub fn text(&self) -> Cow<'_, str> {
        if let [only] = self.parts.as_slice()
            && self.role.label_for(&only.kind).is_empty()
        {
            return Cow::Borrowed(&only.text);
        }
        let mut text = String::new();
        for part in &self.parts {
            text += self.role.label_for(&part.kind);
            text += &part.text;
        }
        Cow::Owned(text)
    }

    /// What a person typed. It is empty if nobody did.
    pub fn typed(&self) -> &str {
        self.first_text_if(|kind| *kind == Kind::Typed)
    }

    /// What a person asked for, by typing it or by approving it as a job.
    pub fn request(&self) -> &str {
        self.first_text_if(|kind| matches!(kind, Kind::Typed | Kind::Job))
    }

    /// The text without what the agent added, whoever wrote it. It is for showing and searching.
    pub fn main_text(&self) -> &str {
        self.first_text_if(|kind| !kind.is_labelled())
    }

    /// Whether it has neither a text nor a call. Servers refuse such a reply, so it is never sent.
    pub(crate) fn is_blank(&self) -> bool {
        self.calls.is_empty() && self.text().trim().is_empty()
    }

    pub fn pictures(&self) -> impl DoubleEndedIterator<Item = &Picture> {
        self.parts.iter().filter_map(|part| match &part.kind {
            Kind::Picture(picture) => Some(picture),
            _ => None,
        })
    }

    /// Takes out each picture. Its name stays, and `remark` follows that.
    pub fn drop_pictures(&mut self, remark: &str) {
        for part in &mut self.parts {
            if matches!(part.kind, Kind::Picture(_)) {
                part.kind = Kind::Plain;
                part.text += &format!(" [{remark}]");
            }
        }
    }

    /// Whether any part is of that kind.
    pub fn has(&self, kind: &Kind) -> bool {
        self.parts.iter().any(|part| part.kind == *kind)
    }

    /// A copy in which `text` stands in place of the first part's. All that was added stays.
    pub fn reworded(&self, text: impl Into<String>) -> Self {
        let mut copy = self.clone();
        if let Some(first) = copy.parts.first_mut() {
            first.text = text.into();
        }
        copy
    }

    fn first_text_if(&self, is_wanted: fn(&Kind) -> bool) -> &str {
        match self.parts.first() {
            Some(first) if is_wanted(&first.kind) => &first.text,
            _ => "",
        }
    }

    fn new(role: Role, part: Part) -> Self {
        Self {
            role,
            parts: vec![part],
            calls: Vec::new(),
            call_id: String::new(),
            thinking: String::new(),
            provider_fields: Map::new(),
            author: None,
            verbatim: None,
            failed: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, so not always valid JSON.
    pub arguments: String,
    /// Gemini signs its calls here and refuses a history without the signature.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) extra_content: Option<Value>,
}

impl ToolCall {
    pub fn new(id: &str, name: &str, arguments: &str) -> Self {
        Self {
            id: id.into(),
            name: name.into(),
            arguments: arguments.into(),
            extra_content: None,
        }
    }

    /// The arguments as a JSON object, or why they are not one.
    pub fn parse_arguments(&self) -> Result<Value, String> {
        match serde_json::from_str(&self.arguments) {
            Ok(object @ Value::Object(_)) => Ok(object),
            Ok(_) => Err("the arguments must be a JSON object".into()),
            Err(error) => Err(format!(
                "the arguments are not valid JSON: {}",
                crate::error::explain(&error)
            )),
        }
    }

    /// Equal for two calls that ask the same thing, whatever their ids, spacing and key order.
    pub fn signature(&self) -> String {
        let arguments = self.parse_if_short().map(|mut arguments| {
            arguments.sort_all_objects();
            arguments.to_string()
        });
        format!(
            "{} {}",
            self.name,
            arguments.as_ref().unwrap_or(&self.arguments)
        )
    }

    /// The arguments' values as plain text, without JSON's quotes and escapes.
    pub fn argument_text(&self) -> String {
        let Some(Value::Object(arguments)) = self.parse_if_short() else {
            return self.arguments.clone();
        };
        let text = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        arguments.values().map(text).collect::<Vec<_>>().join("\n")
    }

    /// The arguments on one line, for people.
    pub fn summary(&self) -> String {
        use text::one_line;
        let Some(Value::Object(arguments)) = self.parse_if_short() else {
            return one_line(
                &self.arguments[..self.arguments.floor_char_boundary(4096)],
                100,
            );
        };
        let pairs: Vec<String> = (arguments.iter())
            .map(|(name, value)| format!("{name}={}", one_line(&value.to_string(), 48)))
            .collect();
        one_line(&pairs.join(" "), 100)
    }

    /// For what is only a nicety, and not worth keeping Ctrl-C waiting.
    pub fn parse_if_short(&self) -> Option<Value> {
        (self.arguments.len() <= 256 * 1024).then(|| self.parse_arguments().ok())?
    }
}
