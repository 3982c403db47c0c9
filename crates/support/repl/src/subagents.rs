//! How subagents look on a terminal. Each has one live line, and leaves behind its totals and the
//! calls that failed. A log has no live lines, so it gets a line for every call.

use crate::View;
use common::{Outcome, ToolCall, Usage};
use term::Style;
use text::{count, one_line};

impl View {
    /// What the subagent `name` is doing now.
    pub fn show_subagent(&self, name: &str, doing: &str) {
        term::subagent_line(name, Some(doing));
    }

    pub fn show_subagent_result(&self, name: &str, call: &ToolCall, outcome: &Outcome) {
        if !term::can_animate() || !outcome.is_done() {
            let (mark, why) = match outcome {
                Outcome::Done(_) => ("✓", String::new()),
                _ => ("✗", format!(": {}", one_line(&outcome.detail(), 84))),
            };
            let tool = one_line(&call.name, 64);
            term::line(
                Style::Dim,
                &format!("  {name}: {mark} {tool} {}{why}", call.summary()),
            );
        }
    }

    pub fn show_subagent_end(&self, name: &str, steps: usize, calls: usize, usage: Usage) {
        term::subagent_line(name, None);
        let steps = count(steps, "step");
        let calls = count(calls, "tool call");
        term::line(
            Style::Dim,
            &format!("  {name}: {steps} · {calls} · {usage}"),
        );
    }
}
