//! A history as text, for a person to read.

use crate::{Message, Role};

/// Every message whole, under a line that says whose it is.
pub fn transcript(messages: &[Message]) -> String {
    messages.iter().map(describe).collect::<Vec<_>>().join("\n")
}

fn describe(message: &Message) -> String {
    let whose = match message.role {
        Role::System => "system",
        Role::User => "user",
        Role::Assistant => "assistant",
        Role::Tool => "result",
    };
    let thinking = message
        .thinking
        .lines()
        .map(|line| format!("(thinking) {line}"));
    let calls = message
        .calls
        .iter()
        .map(|call| format!("● {} {}", call.name, call.arguments));
    let text = message.text();
    let lines = thinking
        .chain(text.trim().lines().map(str::to_owned))
        .chain(calls);
    // Indented, so that no line of a message can pass for the start of another.
    format!(
        "[{whose}]{}",
        String::from_iter(lines.map(|line| format!("\n  {line}")))
    )
}
