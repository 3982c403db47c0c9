//! Released methods that block the thread, or that write the trace from the terminal's side. Each
//! is its successor plus the record that it has always written.

use super::{Approval, Console};
use crate::llm::ToolCall;
use crate::term::Prompt;
use futures_executor::block_on;
use std::time::Duration;

impl Console {
    #[deprecated(note = "use `next_line`, and `Trace::input`")]
    pub fn read(&self, prompt: impl Fn() -> Prompt) -> Option<String> {
        self.next_line(prompt).inspect(|line| self.trace.input(line))
    }

    #[deprecated(note = "use `ask_approval`, and `Trace::choice`")]
    pub fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        let approval = block_on(self.ask_approval(question, preview, offer_always));
        self.trace.choice(question, approval.word());
        approval
    }

    #[deprecated(note = "use `ask_choice`, and `Trace::choice`")]
    pub fn choose(&self, question: &str, choices: &[&'static str]) -> Option<&'static str> {
        let choice = block_on(self.ask_choice(question, choices));
        self.trace.choice(question, choice.unwrap_or("no answer"));
        choice
    }

    #[deprecated(note = "use `ask_text`, and `Trace::choice`")]
    pub fn ask(&self, question: &str) -> Option<String> {
        block_on(self.ask_text(question)).inspect(|answer| self.trace.choice(question, answer))
    }

    #[deprecated(note = "use `show_result`, and `Trace::tool`")]
    pub fn record_tool(&self, call: &ToolCall, ok: bool, result: &str, latency: Duration) {
        self.after_call(call, result);
        self.trace.tool_text(call, ok, result.into(), latency);
    }

    #[deprecated(note = "use `show_totals`, and `Trace::stop`")]
    pub fn record_stop(&self, reason: &str, message: &str) {
        self.trace.stop(reason, message);
        if reason == "interrupted" {
            self.leave_script();
        }
    }
}
