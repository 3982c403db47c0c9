//! The rules that real providers enforce with a 400.

use serde_json::Value;
use std::collections::HashSet;

pub fn check_request(body: &Value) -> Result<(), String> {
    let fail = |problem: &str| Err(problem.to_owned());
    let Some(messages) = body["messages"].as_array() else {
        return fail("there are no messages");
    };
    if body["tools"].as_array().is_some_and(Vec::is_empty) {
        return fail("`tools` is an empty list");
    }
    if body
        .as_object()
        .into_iter()
        .flatten()
        .any(|(_, value)| value.is_null())
    {
        return fail("a field is null");
    }
    if body.get("stream_options").is_some() && body["stream"] != true {
        return fail("`stream_options` is sent without `stream`");
    }
    if !messages.iter().any(|message| message["role"] == "user") {
        return fail("there is no user message");
    }
    let mut history = History::default();
    for (index, message) in messages.iter().enumerate() {
        history
            .add(index, message)
            .map_err(|problem| format!("message {index}: {problem}"))?;
    }
    history.expect_no_open_calls()
}

/// What only the fussiest providers ask of `tools`. The stages are held to it, and learners are not.
pub fn check_tools(tools: &Value) -> Result<(), String> {
    let mut names = HashSet::new();
    for tool in tools
        .as_array()
        .into_iter()
        .flatten()
        .map(|tool| &tool["function"])
    {
        let name = tool["name"].as_str().unwrap_or_default();
        let schema = &tool["parameters"];
        let is_legal = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let is_valid = (1..=64).contains(&name.len()) && name.chars().all(is_legal);
        if !is_valid || !names.insert(name) {
            return Err(format!("the tool's name `{name}` is invalid or repeated"));
        }
        let has_alternatives = ["anyOf", "oneOf", "allOf"]
            .iter()
            .any(|it| !schema[it].is_null());
        if !schema.is_null() && (schema["type"] != "object" || has_alternatives) {
            return Err(format!(
                "the `parameters` of {name} are not of `type` object"
            ));
        }
        if schema.is_null() {
            continue;
        }
        check_schema(schema).map_err(|problem| format!("the schema of {name} has {problem}"))?;
    }
    if names.len() > 128 {
        Err("there are over 128 tools".into())
    } else {
        Ok(())
    }
}

fn check_schema(schema: &Value) -> Result<(), &'static str> {
    if schema["type"] == "array" && schema["items"].is_null() {
        return Err("an array without `items`");
    }
    // Kimi refuses the first two, and Gemini the last two.
    if !schema["type"].is_null() && !schema["anyOf"].is_null() {
        return Err("`type` beside `anyOf`");
    }
    if !schema["type"].is_string() && schema["anyOf"].is_null() {
        return Err("a part that lacks a single `type`");
    }
    let mut values = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"));
    if values.any(|value| value.as_str().is_none_or(str::is_empty) || schema["type"] != "string") {
        return Err("an `enum` with something other than a string that has text");
    }
    let others = schema
        .get("additionalProperties")
        .filter(|it| it.is_object());
    let properties = schema["properties"]
        .as_object()
        .into_iter()
        .flat_map(|it| it.values());
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    properties
        .chain(choices)
        .chain(schema.get("items"))
        .chain(others)
        .try_for_each(check_schema)
}

/// `body` with the spellings that most providers accept turned into those that all do: a null for
/// a field that is absent or a text that is empty, and a text in parts.
pub fn without_variants(mut body: Value) -> Value {
    let Some(fields) = body.as_object_mut() else {
        return body;
    };
    fields.retain(|_, value| !value.is_null());
    let messages = fields.get_mut("messages").and_then(Value::as_array_mut);
    for message in messages.into_iter().flatten().filter(|it| it.is_object()) {
        if let Some(parts) = message["content"].as_array() {
            let texts = parts.iter().filter_map(|part| part["text"].as_str());
            message["content"] = texts.collect::<String>().into();
        }
        if message["content"].is_null() && message["role"] == "assistant" {
            message["content"] = "".into();
        }
    }
    body
}

#[derive(Default)]
struct History<'a> {
    ids: HashSet<&'a str>,
    open: Vec<&'a str>,
}

impl<'a> History<'a> {
    fn add(&mut self, index: usize, message: &'a Value) -> Result<(), String> {
        let content = message["content"]
            .as_str()
            .ok_or("`content` is not a string")?;
        if message["role"] == "tool" {
            let id = message["tool_call_id"].as_str().unwrap_or_default();
            let call = self.open.iter().position(|open| *open == id);
            self.open
                .remove(call.ok_or(format!("the result `{id}` follows no call with that id"))?);
            return Ok(());
        }
        self.expect_no_open_calls()?;
        let calls = message["tool_calls"]
            .as_array()
            .map_or(&[][..], Vec::as_slice);
        match message["role"].as_str() {
            Some("system") if index > 0 => Err("a system message is not the first".into()),
            Some("assistant") if content.trim().is_empty() && calls.is_empty() => {
                Err("an assistant message has neither text nor calls".into())
            }
            Some("assistant") => calls.iter().try_for_each(|call| self.open_call(call)),
            Some("system" | "user") => Ok(()),
            _ => Err("the role is unknown: use system, user, assistant or tool".into()),
        }
    }

    fn open_call(&mut self, call: &'a Value) -> Result<(), String> {
        let id = call["id"].as_str().unwrap_or_default();
        if id.is_empty() || !self.ids.insert(id) {
            return Err(format!("the call id `{id}` is empty or repeated"));
        }
        if call["function"]["name"].as_str().is_none_or(str::is_empty) {
            return Err(format!("the call `{id}` has no name"));
        }
        let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
        if !serde_json::from_str(arguments).is_ok_and(|it: Value| it.is_object()) {
            return Err(format!("the arguments of `{id}` are not a JSON object"));
        }
        self.open.push(id);
        Ok(())
    }

    fn expect_no_open_calls(&self) -> Result<(), String> {
        self.open
            .first()
            .map_or(Ok(()), |id| Err(format!("the call `{id}` has no result")))
    }
}

#[cfg(test)]
mod tests {
    use super::{check_request, check_tools};
    use serde_json::{Value, json};

    #[test]
    fn refuses_what_real_providers_refuse() {
        let user = json!({"role": "user", "content": "hi"});
        let result = json!({"role": "tool", "tool_call_id": "a", "content": "1"});
        let call = |arguments: &str| {
            let call = json!({"id": "a", "function": {"name": "calc", "arguments": arguments}});
            json!({"role": "assistant", "content": "", "tool_calls": [call]})
        };
        let problem = |messages: Value| check_request(&json!({"messages": messages})).unwrap_err();
        assert_eq!(
            check_request(&json!({"messages": [user, call("{}"), result]})),
            Ok(())
        );
        assert!(problem(json!([user, call("{}")])).contains("has no result"));
        assert!(problem(json!([user, call("{}"), user, result])).contains("has no result"));
        assert!(problem(json!([user, result])).contains("follows no call"));
        assert!(problem(json!([user, call("[]"), result])).contains("not a JSON object"));
        assert!(
            problem(json!([user, call("{}"), result, call("{}"), result])).contains("repeated")
        );
        assert!(problem(json!([user, {"role": "assistant", "content": ""}])).contains("neither"));
        assert!(
            problem(json!([user, {"role": "system", "content": "x"}])).contains("not the first")
        );
        assert!(
            check_request(&json!({"messages": [user], "tools": []}))
                .unwrap_err()
                .contains("empty list")
        );
        let offering = |name: &str, parameters: Value| {
            check_tools(&json!([{"function": {"name": name, "parameters": parameters}}]))
        };
        let list = json!({"type": "object", "properties": {"a": {"type": "array"}}});
        assert_eq!(offering("a", json!({"type": "object"})), Ok(()));
        assert!(
            offering("a.b", json!({"type": "object"}))
                .unwrap_err()
                .contains("invalid")
        );
        assert!(
            offering("a", json!({}))
                .unwrap_err()
                .contains("`type` object")
        );
        assert!(offering("a", list).unwrap_err().contains("`items`"));
        for (part, problem) in [
            (
                json!({"type": "string", "anyOf": [{"type": "string"}]}),
                "beside `anyOf`",
            ),
            (json!({"type": "array", "items": {}}), "single `type`"),
            (json!({"type": ["string", "number"]}), "single `type`"),
            (json!({"type": "integer", "enum": [1]}), "`enum`"),
            (json!({"type": "string", "enum": ["a", ""]}), "`enum`"),
        ] {
            let schema = json!({"type": "object", "properties": {"a": part}});
            assert!(offering("a", schema).unwrap_err().contains(problem));
        }
    }
}
