//! Reads a completion, in any of the shapes that servers give it.

use super::{Error, Message, Protocol, Reply, Request, ToolCall, Usage, json_protocol, think};
use serde_json::Value;

const PROVIDER_FIELDS: [&str; 4] =
    ["reasoning_content", "reasoning", "reasoning_details", "extra_content"];
const CUT_OFF: &str = "Your reply was cut off at the output limit, so nothing in it was used. \
                       Try again with a shorter reply, or in smaller steps.";
const EMPTY: &str = "Your reply was empty. Answer the user, or call a tool.";

pub fn parse(body: &Value, request: Request, protocol: Protocol) -> Result<Reply, Error> {
    let choice = &body["choices"][0];
    if let Some(error) = Error::inside(body).or_else(|| Error::inside(choice)) {
        return Err(error);
    }
    let finish_reason = choice["finish_reason"].as_str().unwrap_or_default();
    match finish_reason {
        "error" | "insufficient_system_resource" => {
            return Err(Error::Transient(format!(
                "the server gave up mid-reply ({finish_reason})"
            )));
        }
        "content_filter" => {
            return Err(Error::Fatal(
                "the provider's content filter stopped the reply. Reword the request".into(),
            ));
        }
        _ if !choice["message"].is_object() => {
            let body = crate::text::one_line(&crate::secret::redact(&body.to_string()), 120);
            return Err(Error::Fatal(format!(
                "the reply has no message: {body}. Check the base URL"
            )));
        }
        _ => {}
    }
    let mut message = read_message(&choice["message"]);
    let usage = [&body["usage"], &choice["usage"]].into_iter().find_map(read_usage);
    let usage = usage.unwrap_or_else(|| {
        let (input, output) = (request.estimate_tokens(), message.estimate_tokens());
        Usage { input, output, cached: 0, estimated: true }
    });

    let is_empty =
        |message: &Message| message.content.trim().is_empty() && message.calls.is_empty();
    let mut flaw = (finish_reason == "length").then(|| CUT_OFF.to_owned());
    if protocol == Protocol::Json && !request.tools.is_empty() && message.calls.is_empty() {
        flaw = flaw.or(json_protocol::interpret(&mut message).err());
    }
    flaw = flaw.or(is_empty(&message).then(|| EMPTY.to_owned()));
    Ok(Reply { message, usage, flaw, warning: None })
}

fn read_message(raw: &Value) -> Message {
    let content = match &raw["content"] {
        Value::String(text) => text.clone(),
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect(),
        _ => raw["refusal"].as_str().unwrap_or_default().to_owned(),
    };
    let (tagged, content) = think::split(&content);
    let calls = raw["tool_calls"].as_array().into_iter().flatten().enumerate();
    let mut message = Message::assistant(content, calls.map(read_call).collect());
    let mut reasoning = ["reasoning_content", "reasoning"].iter().filter_map(|it| raw[it].as_str());
    message.thinking = reasoning.find(|text| !text.is_empty()).map_or(tagged, str::to_owned);
    for field in PROVIDER_FIELDS.into_iter().filter(|field| !raw[field].is_null()) {
        message.provider_fields.insert(field.to_owned(), raw[field].clone());
    }
    message
}

fn read_call((position, raw): (usize, &Value)) -> ToolCall {
    let id = raw["id"].as_str().filter(|id| !id.is_empty());
    let arguments = match &raw["function"]["arguments"] {
        Value::Null => "{}".to_owned(),
        Value::String(text) if text.trim().is_empty() => "{}".to_owned(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    ToolCall {
        id: id.map_or_else(|| format!("call{position:05}"), str::to_owned),
        name: raw["function"]["name"].as_str().unwrap_or_default().trim().to_owned(),
        arguments,
        extra_content: raw.get("extra_content").filter(|extra| !extra.is_null()).cloned(),
    }
}

fn read_usage(raw: &Value) -> Option<Usage> {
    // Capped, so that sums of whatever a server claims cannot overflow.
    let count = |value: &Value| value.as_u64().map(|count| count.min(1 << 30) as usize);
    let cached = count(&raw["prompt_tokens_details"]["cached_tokens"]);
    Some(Usage {
        input: count(&raw["prompt_tokens"]).filter(|input| *input > 0)?,
        output: count(&raw["completion_tokens"]).unwrap_or(0),
        cached: cached.or(count(&raw["prompt_cache_hit_tokens"])).unwrap_or(0),
        estimated: false,
    })
}
