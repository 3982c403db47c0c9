//! What a conversation is made of.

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
    pub verbatim: Option<String>,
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
                Err(format!("the arguments are not valid JSON: {}", crate::error::explain(&error)))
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

    /// The arguments on one line, for people.
    pub fn summary(&self) -> String {
        use text::one_line;
        let Some(Value::Object(arguments)) = self.parse_if_short() else {
            return one_line(&self.arguments[..self.arguments.floor_char_boundary(4096)], 100);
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
