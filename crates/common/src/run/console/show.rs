//! How replies, calls and results look on a terminal.

use super::Console;
use crate::llm::{Outcome, Reply, ToolCall, Usage};
use crate::run::{Response, Stop};
use crate::term::{self, Markdown, Style};
use crate::text::{count, one_line};
use std::time::Duration;

const WAITING: &str = "waiting for the model";

/// What is already on the screen of a reply that is arriving.
#[derive(Default)]
pub(super) struct Shown {
    thinking: String,
    content: Option<Markdown>,
}

impl Console {
    /// The end of the banner.
    pub fn show_greeting<'a>(&self, tools_off: impl IntoIterator<Item = &'a String>) {
        let off: Vec<&str> = tools_off.into_iter().map(String::as_str).collect();
        if !off.is_empty() {
            term::line(Style::Dim, &format!("off: {} (see --allow and --tools)", off.join(", ")));
        }
        if self.is_chat() {
            term::line(Style::Dim, "/help lists the commands; Ctrl-C stops a turn");
        }
    }

    /// Call before each request.
    pub fn show_waiting(&self) {
        self.shown.take(); // the last reply may have been interrupted
        self.before_step();
        term::spinner(Some(WAITING));
    }

    /// For news of a request that is still under way, such as a retry.
    pub fn show_notice(&self, notice: &str) {
        self.shown.take(); // a retry starts the reply again
        term::line(Style::Warn, notice);
        term::spinner(Some(WAITING));
    }

    pub fn show_thinking(&self, piece: &str) {
        self.shown.borrow_mut().thinking += piece;
        term::write(Style::Dim, piece);
    }

    pub fn show_content(&self, piece: &str) {
        let content = &mut self.shown.borrow_mut().content;
        if content.is_none() {
            term::end_line(); // of the thinking
        }
        content.get_or_insert_default().push(piece);
    }

    /// Shows whatever of the reply did not arrive in pieces.
    pub fn show_reply(&self, reply: &Reply) {
        let shown = self.shown.take();
        let thinking = reply.message.thinking.trim().strip_prefix(shown.thinking.trim());
        if let Some(thinking) = thinking.filter(|rest| !rest.is_empty()) {
            term::line(Style::Dim, thinking.trim());
        }
        match shown.content {
            Some(mut markdown) => markdown.finish(),
            None => Markdown::print(&reply.message.content),
        }
        if let Some(warning) = &reply.warning {
            term::line(Style::Warn, warning);
        }
        if let Some(flaw) = &reply.flaw {
            term::line(Style::Warn, &format!("Sent back: {}", flaw.lines().next().unwrap_or(flaw)));
        }
    }

    pub fn show_call(&self, call: &ToolCall) {
        let name = format!("● {} ", one_line(&call.name, 64));
        term::spans(&[(Style::Accent, &name), (Style::Plain, &call.summary())]);
        term::spinner(Some(&call.name));
    }

    /// A replay also says here where the result differs from the recorded one.
    pub fn show_result(&self, call: &ToolCall, outcome: &Outcome, latency: Duration) {
        let mark = if outcome.is_done() { (Style::Good, "  ✓ ") } else { (Style::Bad, "  ✗ ") };
        let summary = format!("{} ({} ms)", one_line(outcome.detail(), 84), latency.as_millis());
        term::spans(&[mark, (Style::Dim, &summary)]);
        self.after_call(call, &outcome.text());
    }

    pub fn show_stop(&self, stop: &Stop) {
        match stop {
            Stop::Failed(error) => term::error(error),
            _ => term::line(Style::Warn, &stop.to_string()),
        }
    }

    /// Call after each turn.
    pub fn show_totals(&self, steps: usize, calls: usize, usage: Usage, time: Duration) {
        let (steps, calls) = (count(steps, "step"), count(calls, "tool call"));
        let seconds = time.as_secs_f64();
        term::line(Style::Dim, &format!("{steps} · {calls} · {usage} · {seconds:.1} s"));
        if self.ctrl_c().is_cancelled() {
            self.leave_script();
        }
    }

    /// Returns its status.
    pub fn show_response(&self, response: &Response) -> u8 {
        term::table(response.rows.iter().map(|(name, text)| (name, text)));
        for line in response.text.lines() {
            term::line(Style::Dim, line);
        }
        response.status
    }
}
