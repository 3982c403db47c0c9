//! Requests and replies for a person to read. What an earlier request had too is kept short.

use crate::reply::Reply;
use crate::wire;
use provider_rules::Sent;
use serde_json::Value;
use term::Style;
use text::{clip, count, one_line};

const MAX_MESSAGE_BYTES: usize = 2000;
const MAX_OLD_MESSAGES: usize = 20;

#[derive(Default)]
pub struct Screen {
    requests: usize,
    messages: Vec<Value>,
    tools: Value,
}

impl Screen {
    pub fn show_request(&mut self, sent: &Sent) {
        self.requests += 1;
        let total = count(sent.messages().len(), "message");
        let tokens = wire::tokens(sent);
        let streamed = if sent.body["stream"] == true {
            ", streamed"
        } else {
            ""
        };
        let title = format!(
            "── request {}: {total}, {tokens} tokens{streamed} ──",
            self.requests
        );
        term::line(Style::Accent, &format!("\n{title}"));
        self.show_tools(sent);

        let messages = sent.messages();
        let old = messages
            .iter()
            .zip(&self.messages)
            .take_while(|(new, old)| new == old)
            .count();
        // The last message is the one to reply to, so it is whole even in a retry.
        let old = old.min(messages.len().saturating_sub(1));
        let hidden = old.saturating_sub(MAX_OLD_MESSAGES);
        if hidden > 0 {
            dim_row("…", &format!("{} sent again", count(hidden, "message")));
        }
        for (at, message) in messages.iter().enumerate().skip(hidden) {
            let label = format!(
                "{at} {}",
                one_line(message["role"].as_str().unwrap_or("?"), 12)
            );
            if at < old {
                dim_row(&label, &describe(message));
            } else {
                row(&label, &clip(&describe(message), MAX_MESSAGE_BYTES));
            }
        }
        self.messages = messages.to_vec();
    }

    fn show_tools(&mut self, sent: &Sent) {
        let Some(tools) = sent.body["tools"].as_array() else {
            return dim_row("tools", "none");
        };
        if self.tools == sent.body["tools"] {
            return dim_row("tools", &sent.tools().join(", "));
        }
        let lines: Vec<String> = tools
            .iter()
            .map(|tool| signature(&tool["function"]))
            .collect();
        row("tools", &lines.join("\n"));
        self.tools = sent.body["tools"].clone();
    }
}

/// `read_file(path, offset?)`, and the description.
fn signature(tool: &Value) -> String {
    let required = tool["parameters"]["required"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let mut arguments = Vec::new();
    for (name, _) in tool["parameters"]["properties"]
        .as_object()
        .into_iter()
        .flatten()
    {
        let mark = if required.contains(&name.as_str().into()) {
            ""
        } else {
            "?"
        };
        arguments.push(format!("{name}{mark}"));
    }
    let description = one_line(&text(&tool["description"]), 200);
    format!(
        "{}({}): {description}",
        text(&tool["name"]),
        arguments.join(", ")
    )
}

fn describe(message: &Value) -> String {
    let mut lines = vec![text(&message["content"])];
    if let Some(id) = message["tool_call_id"].as_str() {
        lines[0] = format!("[{id}] {}", lines[0]);
    }
    for call in message["tool_calls"].as_array().into_iter().flatten() {
        let id = text(&call["id"]);
        let function = &call["function"];
        lines.push(format!(
            "[{id}] {} {}",
            text(&function["name"]),
            text(&function["arguments"])
        ));
    }
    lines.join("\n").trim().to_owned()
}

fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Every line of `text` is indented, so that none can pass for another message.
fn row(label: &str, text: &str) {
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    let lines = text
        .split('\n')
        .filter(|line| text.is_empty() || !line.trim().is_empty());
    term::table(labels.map(|label| format!("{label:12}")).zip(lines));
}

fn dim_row(label: &str, text: &str) {
    term::line(Style::Dim, &format!("  {label:12}  {}", one_line(text, 64)));
}

pub fn show_reply(reply: &Reply) {
    let sent = |what: &str| term::line(Style::Good, &format!("sent {what}"));
    match reply {
        Reply::Answer(text) => sent(&format!("an answer: {}", one_line(text, 64))),
        Reply::Error(status) => sent(&format!("the error {status}")),
        Reply::Cut(_) => sent("a reply whose finish_reason is length"),
        Reply::Dropped(_) => sent("part of a reply"),
        Reply::Calls(calls) => {
            for call in calls {
                let is_json = serde_json::from_str::<Value>(&call.arguments).is_ok();
                let remark = if is_json {
                    ""
                } else {
                    ", with arguments that are not JSON"
                };
                sent(&format!("a call of {}{remark}", call.name));
            }
        }
    }
}
