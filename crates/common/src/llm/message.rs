//! What a conversation is made of.

use super::ToolSpec;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// In a user's message, what follows this was added by the agent.
pub const ATTACHED: &str = "\n\n[Added by the agent]\n";

/// A user's message without what the agent added to it.
pub fn typed(text: &str) -> &str {
    text.split(ATTACHED).next().unwrap_or_default()
}

/// Whether what was typed has a question mark.
pub fn is_question(text: &str) -> bool {
    typed(text).contains(['?', '？'])
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    System,
    User,
    Assistant,
    Tool,
}

/// One entry of a conversation. Its serialised form is what databases hold, so a new field needs
/// a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub role: Role,
    pub content: String,
    /// The tools that an assistant message asks for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
    /// The call that a tool message answers.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub call_id: String,
    /// The model's thinking, wherever in the reply it stood.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub thinking: String,
    /// Fields that the provider wants back exactly as it sent them.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub(crate) provider_fields: Map<String, Value>,
    /// The server and the model that wrote it. Only they get its private fields back.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) author: Option<String>,
    /// In the JSON protocol, the reply as the model wrote it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) verbatim: Option<String>,
    /// In a tool message, whether the call failed. It is stored, and never sent.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) failed: Option<bool>,
}

impl Message {
    pub fn system(content: impl Into<String>) -> Self {
        Self::new(Role::System, content.into())
    }

    pub fn user(content: impl Into<String>) -> Self {
        Self::new(Role::User, content.into())
    }

    pub fn assistant(content: impl Into<String>, calls: Vec<ToolCall>) -> Self {
        Self { calls, ..Self::new(Role::Assistant, content.into()) }
    }

    /// The result of `call`.
    pub fn tool(call: &ToolCall, content: impl Into<String>) -> Self {
        Self { call_id: call.id.clone(), ..Self::new(Role::Tool, content.into()) }
    }

    /// Tells the model of Ctrl-C. It would otherwise find its work unfinished, and carry on.
    pub fn interruption() -> Self {
        Self::user(format!("{ATTACHED}The user interrupted you here. Go on only if they ask."))
    }

    /// Tells a model that is going round in circles, while it can still do something else.
    pub fn repetition() -> Self {
        Self::user(format!(
            "{ATTACHED}You have made that call before, with the same result. Use the result, try \
             another way, or answer. If you only repeat yourself again, you will be stopped."
        ))
    }

    /// The text without what the agent added to it.
    pub fn as_typed(&self) -> &str {
        typed(&self.content)
    }

    fn new(role: Role, content: String) -> Self {
        Self {
            role,
            content,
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
        Self { id: id.into(), name: name.into(), arguments: arguments.into(), extra_content: None }
    }

    /// The arguments as a JSON object, or why they are not one.
    pub fn parse_arguments(&self) -> Result<Value, String> {
        match serde_json::from_str(&self.arguments) {
            Ok(object @ Value::Object(_)) => Ok(object),
            Ok(_) => Err("the arguments must be a JSON object".into()),
            Err(error) => {
                Err(format!("the arguments are not valid JSON: {}", super::error::explain(&error)))
            }
        }
    }

    /// Equal for two calls that ask the same thing, whatever their ids, spacing and key order.
    pub fn signature(&self) -> String {
        let arguments = self.parse_if_short().map(|mut arguments| {
            arguments.sort_all_objects();
            arguments.to_string()
        });
        format!("{} {}", self.name, arguments.as_ref().unwrap_or(&self.arguments))
    }

    /// The arguments' values as plain text, without JSON's quotes and escapes.
    pub fn argument_text(&self) -> String {
        let Some(Value::Object(arguments)) = self.parse_if_short() else {
            return self.arguments.clone();
        };
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        arguments.values().map(text).collect::<Vec<_>>().join("\n")
    }

    /// Whether an argument has a gap for a result to come, such as `<text from a>`.
    pub fn has_placeholder(&self) -> bool {
        let gap = r"<\w[\w.'-]*[ _][\w .'-]*\w>|<(content|text|result|output)s?>|<[^<>\x00-\x7f]{2}[^<>]*>|(\[|\{\{) ?(content|text|result|output)s? (of|from) ";
        regex::Regex::new(gap).is_ok_and(|gap| gap.is_match(&self.argument_text()))
    }

    /// Whether this is a command that pauses on purpose, as `sleep 2; cat status` does.
    pub fn sleeps(&self) -> bool {
        let arguments = self.parse_if_short().unwrap_or_default();
        let command = arguments["command"].as_str().unwrap_or_default().to_lowercase();
        let mut words = command.split(|c: char| !c.is_ascii_alphanumeric());
        words.any(|word| word == "sleep") || command.contains("timeout /t")
    }

    /// The arguments on one line, for people.
    pub fn summary(&self) -> String {
        use crate::text::one_line;
        let Some(Value::Object(arguments)) = self.parse_if_short() else {
            return one_line(&self.arguments[..self.arguments.floor_char_boundary(4096)], 100);
        };
        let pairs: Vec<String> = (arguments.iter())
            .map(|(name, value)| format!("{name}={}", one_line(&value.to_string(), 48)))
            .collect();
        one_line(&pairs.join(" "), 100)
    }

    /// For what is only a nicety, and not worth keeping Ctrl-C waiting.
    pub(super) fn parse_if_short(&self) -> Option<Value> {
        (self.arguments.len() <= 256 * 1024).then(|| self.parse_arguments().ok())?
    }
}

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
