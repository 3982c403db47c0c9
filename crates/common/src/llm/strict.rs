//! `--strict`. The JSON protocol asks for a form of reply; this has the server enforce it. At each
//! token the server rules out all that the schema forbids, so a reply can only be one valid call or
//! an answer.

use super::{Request, ToolSpec, json_protocol};
use serde_json::{Value, json};

pub const FIELD: &str = "response_format";

/// How servers speak of that field when they refuse it.
const NAMES: [&str; 6] =
    [FIELD, "response format", "schema", "json_object", "json mode", "grammar"];

/// What we ask the server to hold a reply to.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Hold {
    #[default]
    Schema,
    /// Any JSON object, which is all that some servers offer.
    Object,
}

impl Hold {
    pub fn response_format(self, request: Request, must_call: bool) -> Value {
        match self {
            Self::Schema => {
                let schema = schema(request, must_call);
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}})
            }
            Self::Object => json!({"type": "json_object"}),
        }
    }
}

/// `error` is in lower case.
pub fn is_blamed(error: &str) -> bool {
    NAMES.iter().any(|name| error.contains(name))
}

fn schema(request: Request, must_call: bool) -> Value {
    let call = |tool: &ToolSpec| {
        form(json!({"tool": {"enum": [tool.name]}, "args": closed(tool.parameters.clone())}))
    };
    // A model that has begun to repeat itself goes on, unless it can't.
    let resting = json_protocol::repeated_tool(request.messages);
    let tools = request.tools.iter().filter(|tool| Some(tool.name.as_str()) != resting);
    let mut forms: Vec<Value> = tools.map(call).collect();
    if !must_call || forms.is_empty() {
        let answer = json!({"type": "string", "minLength": 1});
        forms.push(form(json!({"tool": {"enum": [json_protocol::NO_TOOL]}, "answer": answer})));
    }
    json!({"type": "object", "anyOf": forms})
}

/// An object with all of these `fields`. They are written in order, so the thought comes first,
/// where it can still shape the rest.
fn form(fields: Value) -> Value {
    let mut properties =
        serde_json::Map::from_iter([("thought".into(), json!({"type": "string"}))]);
    properties.extend(fields.as_object().cloned().unwrap_or_default());
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// Forbids the fields that `schema` doesn't name, at every depth.
fn closed(mut schema: Value) -> Value {
    let Some(fields) = schema.as_object_mut() else { return schema };
    if let Some(items) = fields.get_mut("items") {
        *items = closed(items.take());
    }
    if let Some(Value::Object(properties)) = fields.get_mut("properties") {
        properties.values_mut().for_each(|it| *it = closed(it.take()));
        fields.entry("additionalProperties").or_insert(json!(false));
    }
    schema
}
