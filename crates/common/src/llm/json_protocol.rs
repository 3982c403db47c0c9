//! Tool calling for models that have none: the tools are described in the system prompt, and
//! calls are JSON in ordinary text. Both directions are translated here, so the loop can't tell.

use super::{Message, Request, Role, ToolCall, ToolSpec, extract_object};
use serde_json::{Value, json};

const FORMAT: &str = include_str!("json_protocol.md");

/// The request as plain system, user and assistant messages.
pub fn translate(request: Request) -> Vec<Message> {
    let mut messages: Vec<Message> = request.messages.iter().map(as_text).collect();
    if !request.tools.is_empty() {
        let tools: String = request.tools.iter().map(describe).collect();
        let guide = format!("\n\nYour tools:\n{tools}\n{FORMAT}");
        match messages.first_mut().filter(|first| first.role == Role::System) {
            Some(system) => system.content = system.content.trim_end().to_owned() + &guide,
            None => messages.insert(0, Message::system(guide.trim_start())),
        }
    }
    messages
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

fn as_text(message: &Message) -> Message {
    let thought = &message.thinking;
    let text = match (message.role, &message.verbatim) {
        (Role::System | Role::User, _) => return message.clone(),
        (Role::Tool, _) => {
            let next = "If that is enough, reply with {\"thought\": ..., \"answer\": ...}.";
            return Message::user(format!("The tool returned:\n{}\n\n{next}", message.content));
        }
        (Role::Assistant, Some(verbatim)) => verbatim.clone(),
        // What follows was written under the native protocol, or has been shortened since.
        _ if message.calls.is_empty() => {
            json!({"thought": thought, "answer": message.content}).to_string()
        }
        _ => {
            let calls = message.calls.iter().map(|call| {
                let args = call.parse_arguments().unwrap_or(json!({}));
                json!({"thought": thought, "tool": call.name, "args": args}).to_string()
            });
            calls.collect::<Vec<_>>().join("\n")
        }
    };
    let (provider_fields, author) = (message.provider_fields.clone(), message.author.clone());
    Message { provider_fields, author, ..Message::assistant(text, vec![]) }
}

/// Turns the JSON in the model's text into a call or an answer.
pub fn interpret(message: &mut Message) -> Result<(), String> {
    message.verbatim = Some(message.content.clone());
    let names_a_tool = |tool: &Value| tool.as_str().is_some_and(|name| !name.trim().is_empty());
    let object = extract_object(&message.content, |object| {
        object.get("tool").is_some_and(names_a_tool)
            || object.get("answer").is_some_and(|answer| !answer.is_null())
    });
    let object = object.map_err(|why| format!("Your reply cannot be used: {why}.\n{FORMAT}"))?;
    let object = Value::Object(object);
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);

    if let Some(thought) = object["thought"].as_str() {
        message.thinking = format!("{}\n{thought}", message.thinking).trim().to_owned();
    }
    if names_a_tool(&object["tool"]) {
        let args = [&object["args"], &object["arguments"]].into_iter().find(|args| !args.is_null());
        let args = args.map_or("{}".to_owned(), text);
        message.calls = vec![ToolCall::new("call00000", text(&object["tool"]).trim(), &args)];
        message.content.clear();
    } else {
        message.content = text(&object["answer"]);
    }
    Ok(())
}
