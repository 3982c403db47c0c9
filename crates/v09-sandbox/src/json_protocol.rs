//! Tool calling for models that have none: the tools are described in the system prompt, and
//! calls are JSON in ordinary text. Both directions are translated here, so the loop can't tell.

use crate::limits::repetition_warning;
use common::{Message, Request, Role, ToolCall, ToolSpec, Translator, extract_object};
use serde_json::{Value, json};

const FORMAT: &str = include_str!("json_protocol.md");
/// What an answer gives as its tool. A small model that must name a tool, even this one, uses tools
/// far more often than one that can go straight to "answer".
const NO_TOOL: &str = "none";
const AFTER_SUCCESS: &str =
    "If any of the work is still to do, use the next tool. If not, tell the user the result.";
const AFTER_FAILURE: &str = "That call did not work. Correct it, or say that it failed.";
const AFTER_REPEAT: &str = "You had already made that call. Do something else now.";
const RECENT_STEPS: usize = 6;

pub struct JsonProtocol;

impl Translator for JsonProtocol {
    /// The request as plain system, user and assistant messages.
    fn translate(&self, request: Request) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        for (at, message) in request.messages.iter().enumerate() {
            let message = as_text(message, &request.messages[..=at]);
            match messages.last_mut() {
                // Some small models' templates insist that the roles take turns.
                Some(last) if last.role == Role::User && message.role == Role::User => {
                    last.content += &format!("\n\n{}", message.content.trim_start());
                }
                _ => messages.push(message),
            }
        }
        if !request.tools.is_empty() {
            let tools: String = request.tools.iter().map(describe).collect();
            if messages.first().is_none_or(|first| first.role != Role::System) {
                messages.insert(0, Message::system(""));
            }
            // The tools change least, so they go first, where a server's cache keeps them.
            let own = messages[0].content.trim();
            messages[0].content = format!("Your tools:\n{tools}\n{own}\n\n{FORMAT}");
        }
        messages
    }

    /// Turns the JSON in the model's text into a call or an answer.
    fn interpret(&self, message: &mut Message) -> Result<(), String> {
        message.verbatim = Some(message.content.clone());
        let names_a_tool =
            |tool: &Value| tool.as_str().is_some_and(|name| !["", NO_TOOL].contains(&name.trim()));
        let object = extract_object(&message.content, |object| {
            object.get("tool").is_some_and(names_a_tool)
                || object.get("answer").is_some_and(|answer| !answer.is_null())
        });
        let object =
            object.map_err(|why| format!("Your reply cannot be used: {why}.\n{FORMAT}"))?;
        let object = Value::Object(object);
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);

        if let Some(thought) = object["thought"].as_str() {
            message.thinking = format!("{}\n{thought}", message.thinking).trim().to_owned();
        }
        if names_a_tool(&object["tool"]) {
            let args =
                [&object["args"], &object["arguments"]].into_iter().find(|args| !args.is_null());
            let args = args.map_or("{}".to_owned(), text);
            message.calls = vec![ToolCall::new("call00000", text(&object["tool"]).trim(), &args)];
            message.content.clear();
        } else {
            message.content = text(&object["answer"]);
        }
        Ok(())
    }

    /// For `--strict`. At each token the server rules out all that this schema forbids, so a reply
    /// can only be one valid call or an answer.
    fn schema(&self, request: Request, must_call: bool) -> Value {
        let call = |tool: &ToolSpec| {
            form(json!({"tool": {"enum": [tool.name]}, "args": closed(tool.parameters.clone())}))
        };
        // A model that has begun to repeat itself goes on, unless it can't.
        let resting = repeated_tool(request.messages);
        let tools = request.tools.iter().filter(|tool| Some(tool.name.as_str()) != resting);
        let mut forms: Vec<Value> = tools.map(call).collect();
        if !must_call || forms.is_empty() {
            let answer = json!({"type": "string", "minLength": 1});
            forms.push(form(json!({"tool": {"enum": [NO_TOOL]}, "answer": answer})));
        }
        json!({"type": "object", "anyOf": forms})
    }
}

fn describe(tool: &ToolSpec) -> String {
    let mut text = format!("- {}: {}\n", tool.usage(), tool.description);
    for (name, schema) in tool.parameters["properties"].as_object().into_iter().flatten() {
        let description = schema["description"].as_str().map(str::to_owned);
        let shape = schema.get("enum").or(schema.get("items")).map(Value::to_string);
        let details: Vec<String> = description.into_iter().chain(shape).collect();
        if !details.is_empty() {
            text += &format!("  {name}: {}\n", details.join(" "));
        }
    }
    text
}

/// `history` ends with `message`.
fn as_text(message: &Message, history: &[Message]) -> Message {
    let thought = &message.thinking;
    let text = match (message.role, &message.verbatim) {
        (Role::System | Role::User, _) => return message.clone(),
        (Role::Tool, _) => {
            let next = what_next(history);
            return Message::user(format!("The tool returned:\n{}\n\n{next}", message.content));
        }
        (Role::Assistant, Some(verbatim)) => verbatim.clone(),
        // What follows was written under the native protocol, or has been shortened since.
        _ if message.calls.is_empty() => {
            json!({"thought": thought, "tool": NO_TOOL, "answer": message.content}).to_string()
        }
        _ => {
            let calls = message.calls.iter().map(|call| {
                let args = call.parse_arguments().unwrap_or(json!({}));
                json!({"thought": thought, "tool": call.name, "args": args}).to_string()
            });
            calls.collect::<Vec<_>>().join("\n")
        }
    };
    // A clone keeps the fields that the provider wants back.
    let mut plain = message.clone();
    plain.content = text;
    plain.calls.clear();
    plain.thinking.clear();
    plain
}

/// A small model does what it read last, so each result ends by saying what may follow it.
fn what_next(history: &[Message]) -> &'static str {
    if repeated_tool(history).is_some() {
        AFTER_REPEAT
    } else if history.last().is_some_and(Message::is_failure) {
        AFTER_FAILURE
    } else {
        AFTER_SUCCESS
    }
}

/// If `history` ends with a call and a result that this turn has lately had already, its tool.
fn repeated_tool(history: &[Message]) -> Option<&str> {
    let warning = repetition_warning();
    let recent = history.iter().rev().filter(|message| **message != warning);
    let newest_first = Vec::from_iter(recent.take(2 * RECENT_STEPS));
    let turn = newest_first.chunks_exact(2);
    let mut steps = turn.map_while(|step| match step[1].calls.as_slice() {
        [call] => Some((call, &step[0].content)),
        _ => None,
    });
    let (call, result) = steps.next()?;
    let is_repeat = steps.any(|(old, text)| text == result && old.signature() == call.signature());
    is_repeat.then_some(&call.name)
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
