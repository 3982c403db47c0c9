//! Tool calling for models that have none, which `--protocol json` switches on. If your model has
//! tool calling of its own, you can skip this file.
//!
//! The tools are described in the system prompt, and calls are JSON in ordinary text. The client
//! passes each request and each reply through this translator, so the loop works unchanged.

use common::{Kind, Message, Request, Role, ToolCall, ToolSpec, Translator, extract_object};
use serde_json::{Value, json};

/// The instructions that tell the model how to write a call or an answer.
const FORMAT: &str = include_str!("json_protocol.md");
/// The value of the `tool` field in an answer. A small model uses tools far more often if every
/// reply must name a tool than if it can go straight to the `answer` field.
const NO_TOOL: &str = "none";
// `what_next` chooses one of these three sentences to follow each tool result.
const AFTER_SUCCESS: &str =
    "If any of the work is still to do, use the next tool. If not, tell the user the result.";
const AFTER_FAILURE: &str = "That call did not work. Correct it, or say that it failed.";
const AFTER_REPEAT: &str = "You had already made that call. Do something else now.";
/// How many of the latest steps are searched for a repeated call.
const RECENT_STEPS: usize = 6;

/// The translator between tool calls and JSON in ordinary text.
pub struct JsonProtocol;

impl Translator for JsonProtocol {
    /// Rewrites the request as plain system, user and assistant messages.
    fn translate(&self, request: Request) -> Vec<Message> {
        let mut messages: Vec<Message> = Vec::new();
        for (at, message) in request.messages.iter().enumerate() {
            let message = as_text(message, &request.messages[..=at]);
            match messages.last_mut() {
                // Two user messages in a row are joined, because some small models accept only a
                // history in which the user and the assistant take turns.
                Some(last) if last.role == Role::User && message.role == Role::User => {
                    last.set_text(format!(
                        "{}\n\n{}",
                        last.text(),
                        message.text().trim_start()
                    ));
                }
                _ => messages.push(message),
            }
        }
        if !request.tools.is_empty() {
            let tools: String = request.tools.iter().map(describe).collect();
            if messages
                .first()
                .is_none_or(|first| first.role != Role::System)
            {
                messages.insert(0, Message::system(""));
            }
            // A server caches the start of a prompt. The tools change least, so they go first.
            let own = messages[0].text().trim().to_owned();
            messages[0].set_text(format!("Your tools:\n{tools}\n{own}\n\n{FORMAT}"));
        }
        messages
    }

    /// Turns the JSON in the model's text into a call or an answer.
    fn interpret(&self, message: &mut Message) -> Result<(), String> {
        let written = message.text().into_owned();
        message.verbatim = Some(written.clone());
        // The text may hold several objects. Take the first that names a tool or has an answer.
        let object = extract_object(&written, |object| {
            object.get("tool").is_some_and(names_a_tool)
                || object.get("answer").is_some_and(|answer| !answer.is_null())
        });
        let object =
            object.map_err(|why| format!("Your reply cannot be used: {why}.\n{FORMAT}"))?;
        let object = Value::Object(object);

        if let Some(thought) = object["thought"].as_str() {
            message.thinking = format!("{}\n{thought}", message.thinking).trim().to_owned();
        }
        if names_a_tool(&object["tool"]) {
            // We ask for `args`, but also accept `arguments`.
            let args = match (&object["args"], &object["arguments"]) {
                (Value::Null, Value::Null) => "{}".to_owned(),
                (Value::Null, args) | (args, _) => text_of(args),
            };
            let name = text_of(&object["tool"]);
            // The id is a placeholder, because the model does not write one in this protocol.
            message.calls = vec![ToolCall::new("call00000", name.trim(), &args)];
            message.set_text("");
        } else {
            message.set_text(text_of(&object["answer"]));
        }
        Ok(())
    }

    /// Returns the JSON Schema of a valid reply, for `--strict`. The server lets the model write
    /// only tokens that fit the schema, so a reply can only be one valid call or an answer.
    fn schema(&self, request: Request, must_call: bool) -> Value {
        let call = |tool: &ToolSpec| {
            form(
                json!({"tool": {"enum": [tool.name]}, "args": closed(tool.parameters.as_ref().clone())}),
            )
        };
        // A model that has repeated a call tends to keep repeating it, so that tool is left out of
        // the schema for this request.
        let resting = repeated_tool(request.messages);
        let tools = request
            .tools
            .iter()
            .filter(|tool| Some(tool.name.as_str()) != resting);
        let mut forms: Vec<Value> = tools.map(call).collect();
        if !must_call || forms.is_empty() {
            let answer = json!({"type": "string", "minLength": 1});
            forms.push(form(json!({"tool": {"enum": [NO_TOOL]}, "answer": answer})));
        }
        json!({"type": "object", "anyOf": forms})
    }
}

/// Whether the `tool` field of a reply asks for a call. It does not if it is empty or `NO_TOOL`.
fn names_a_tool(field: &Value) -> bool {
    let name = field.as_str().unwrap_or_default().trim();
    !name.is_empty() && name != NO_TOOL
}

/// Returns a string without its quotes, or any other value as JSON.
fn text_of(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Describes a tool for the system prompt. There is one line for the tool, and one for each
/// argument that has details.
fn describe(tool: &ToolSpec) -> String {
    let mut text = format!("- {}: {}\n", tool.usage(), tool.description);
    for (name, schema) in tool.parameters["properties"]
        .as_object()
        .into_iter()
        .flatten()
    {
        // The details are the description, and the allowed values or the type of a list's items.
        let description = schema["description"].as_str().map(str::to_owned);
        let shape = schema
            .get("enum")
            .or(schema.get("items"))
            .map(Value::to_string);
        let details: Vec<String> = description.into_iter().chain(shape).collect();
        if !details.is_empty() {
            text += &format!("  {name}: {}\n", details.join(" "));
        }
    }
    text
}

/// Returns `message` with its calls or its result written as text. `history` ends with `message`.
fn as_text(message: &Message, history: &[Message]) -> Message {
    let thought = &message.thinking;
    let text = match (message.role, &message.verbatim) {
        (Role::System | Role::User, _) => return message.clone(),
        (Role::Tool, _) => {
            let next = what_next(history);
            return Message::user(format!("The tool returned:\n{}\n\n{next}", message.text()));
        }
        (Role::Assistant, Some(verbatim)) => verbatim.clone(),
        // The model's own text is missing, because the reply was written under the native protocol
        // or has been shortened. So we write the JSON that the model would have written.
        _ if message.calls.is_empty() => {
            json!({"thought": thought, "tool": NO_TOOL, "answer": message.text()}).to_string()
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
    plain.set_text(text);
    plain.calls.clear();
    plain.thinking.clear();
    plain
}

/// Chooses the advice that follows the tool result at the end of `history`. It goes after the
/// result because a small model tends to obey the text that it read last.
fn what_next(history: &[Message]) -> &'static str {
    if repeated_tool(history).is_some() {
        AFTER_REPEAT
    } else if history.last().is_some_and(Message::is_failure) {
        AFTER_FAILURE
    } else {
        AFTER_SUCCESS
    }
}

/// Returns the name of the tool if the last step in `history` repeats a recent step of this turn,
/// with the same call and the same result.
fn repeated_tool(history: &[Message]) -> Option<&str> {
    // Our own warnings about repetition are skipped, because they stand between the steps.
    let recent = history
        .iter()
        .rev()
        .filter(|message| !message.has(&Kind::Repetition));
    let newest_first: Vec<&Message> = recent.take(2 * RECENT_STEPS).collect();
    // In this protocol a step is two messages: a reply with one call, and its result.
    let mut steps = Vec::new();
    for pair in newest_first.chunks_exact(2) {
        // The list is reversed, so `pair[0]` is the result and `pair[1]` is the reply. A message
        // without exactly one call, such as an earlier turn's answer, ends the search.
        let [call] = pair[1].calls.as_slice() else {
            break;
        };
        steps.push((call, pair[0].text()));
    }
    let ((call, result), earlier) = steps.split_first()?;
    let is_repeat = earlier
        .iter()
        .any(|(old, text)| text == result && old.signature() == call.signature());
    is_repeat.then_some(&call.name)
}

/// Returns the schema of an object that has a `thought` and all of these `fields`. The model writes
/// fields in order, so the thought comes first, where it can influence the rest.
fn form(fields: Value) -> Value {
    let mut properties =
        serde_json::Map::from_iter([("thought".into(), json!({"type": "string"}))]);
    properties.extend(fields.as_object().cloned().unwrap_or_default());
    let required: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
}

/// Forbids the fields that `schema` doesn't name, at every depth.
fn closed(mut schema: Value) -> Value {
    let Some(fields) = schema.as_object_mut() else {
        return schema;
    };
    if let Some(items) = fields.get_mut("items") {
        *items = closed(items.take());
    }
    if let Some(Value::Object(properties)) = fields.get_mut("properties") {
        for property in properties.values_mut() {
            *property = closed(property.take());
        }
        fields.entry("additionalProperties").or_insert(json!(false));
    }
    schema
}
