//! A model writes its calls as text, and the server turns that into `tool_calls`. When the server
//! fails to, the text reaches us, and must not pass for an answer.

use super::{Message, ToolCall, ToolSpec};
use serde_json::Value;

/// How the templates of Qwen, Llama, Mistral, DeepSeek and Kimi begin a call.
const MARKS: [&str; 10] = [
    "<tool_call",
    "<function=",
    "<function_call",
    "<|tool_call",
    "<|python_tag|>",
    "[TOOL_CALLS]",
    "<｜tool▁call",
    "<｜DSML｜",
    "<invoke name=",
    "<minimax:tool_call",
];
const SENT_BACK: &str = "Your reply has a tool call written as text, so nothing was run. Make it a \
    real tool call. If you only meant to show it, put it in a code block after a sentence.";

/// A reply that is nothing but well-formed calls becomes those calls. Any other attempt at a call
/// is an error, worded for the model. One that is quoted in an answer is left alone.
pub fn interpret(message: &mut Message, tools: &[ToolSpec]) -> Result<(), String> {
    let text = message.content.trim();
    if let Some(calls) = only_calls(text, tools) {
        message.calls = calls;
        message.content.clear();
        return Ok(());
    }
    if is_an_attempt(text, tools) { Err(SENT_BACK.into()) } else { Ok(()) }
}

fn only_calls(text: &str, tools: &[ToolSpec]) -> Option<Vec<ToolCall>> {
    let (mut rest, mut calls) = (text, Vec::new());
    while !rest.is_empty() {
        let json = rest.strip_prefix("<tool_call>").unwrap_or(rest);
        let mut values = serde_json::Deserializer::from_str(json).into_iter::<Value>();
        let value = values.next()?.ok()?;
        for call in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
            calls.push(as_call(call, calls.len(), tools)?);
        }
        rest = json[values.byte_offset()..].trim_start();
        rest = rest.strip_prefix("</tool_call>").unwrap_or(rest).trim_start();
    }
    (!calls.is_empty()).then_some(calls)
}

fn as_call(value: &Value, position: usize, tools: &[ToolSpec]) -> Option<ToolCall> {
    let call = value.get("function").filter(|it| it.is_object()).unwrap_or(value);
    let name = call.get("name").or(call.get("tool"))?.as_str()?;
    let arguments = ["arguments", "parameters", "args"].iter().find_map(|field| call.get(field))?;
    // With a description, it is a tool's schema: an answer to "what tools have you?"
    if call.get("description").is_some() || tools.iter().all(|tool| tool.name != name) {
        return None;
    }
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    Some(ToolCall::new(&format!("call{position:05}"), name, &arguments))
}

fn is_an_attempt(text: &str, tools: &[ToolSpec]) -> bool {
    let parts: Vec<&str> = text.split("```").collect();
    let prose = match parts[..] {
        // With no word around it, a code block quotes nothing.
        ["", block, ""] => block.split_once('\n').map_or(block, |(_, code)| code).trim(),
        _ if parts.len().is_multiple_of(2) => return false,
        _ => parts[parts.len() - 1].trim(),
    };
    ends_in_marked_call(prose) || ends_in_bare_call(prose, tools)
}

/// A model stops when it has made its calls, so prose after one shows that it was quoted.
fn ends_in_marked_call(text: &str) -> bool {
    let Some(start) = MARKS.iter().filter_map(|mark| text.find(mark)).min() else { return false };
    let is_quoted = !text[..start].matches('`').count().is_multiple_of(2);
    let has_content = text[start..].contains(['{', '=', '\n']);
    let stops = text.ends_with(['>', '}', ']']) || start == 0 && !text.contains("</");
    !is_quoted && has_content && stops
}

fn ends_in_bare_call(text: &str, tools: &[ToolSpec]) -> bool {
    let is_python =
        |tool: &ToolSpec| text.trim_start_matches('[').starts_with(&format!("{}(", tool.name));
    if tools.iter().any(is_python) && text.ends_with([')', ']']) && text.contains(['=', '{', '"']) {
        return true;
    }
    let start = if text.starts_with(['{', '[']) { Some(0) } else { text.rfind("\n{") };
    let Some(json) = start.map(|start| &text[start..]) else { return false };
    let opening: String = json.split_whitespace().flat_map(str::chars).take(300).collect();
    let names = |tool: &ToolSpec| {
        let named = |field| format!("\"name\":\"{}\",\"{field}\":", tool.name);
        ["arguments", "parameters"].iter().any(|field| opening.contains(&named(field)))
    };
    // Broken JSON counts too, unless prose follows a value that is whole.
    let mut values = serde_json::Deserializer::from_str(json).into_iter::<Value>();
    let is_whole = values.next().is_some_and(|value| value.is_ok());
    tools.iter().any(names) && (!is_whole || json.ends_with(['}', ']']))
}
