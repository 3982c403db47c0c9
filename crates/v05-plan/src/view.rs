//! The terminal as the loop's frontend: events go to the screen, and questions to the user.

use crate::agent::{Event, Frontend};
use crate::limits::{Budget, Stop};
use crate::registry::{Risk, ToolResult};
use common::llm::{Reply, ToolCall};
use common::run::{Approval, Console};
use common::term::{self, Interrupt, Markdown, Style};
use common::text::{count, one_line};
use futures_util::future::{FutureExt, LocalBoxFuture};
use std::cell::RefCell;
use std::collections::HashSet;

pub struct View {
    pub console: Console,
    /// The tools to which the user has said "always".
    trusted: RefCell<HashSet<String>>,
    shown: RefCell<Shown>,
}

/// What is already on the screen of a reply that is arriving.
#[derive(Default)]
struct Shown {
    thinking: String,
    content: Option<Markdown>,
}

impl Frontend for View {
    fn show(&self, event: Event) {
        term::spinner(None);
        match event {
            Event::Asking => {
                self.shown.take(); // the last reply may have been interrupted
                self.console.before_step();
                term::spinner(Some("waiting for the model"));
            }
            Event::Notice(notice) => {
                self.shown.take(); // a retry starts the reply again
                term::line(Style::Warn, notice);
                term::spinner(Some("waiting for the model"));
            }
            Event::Thinking(piece) => {
                self.shown.borrow_mut().thinking += piece;
                term::write(Style::Dim, piece);
            }
            Event::Content(piece) => {
                let content = &mut self.shown.borrow_mut().content;
                if content.is_none() {
                    term::end_line(); // of the thinking
                }
                content.get_or_insert_default().push(piece);
            }
            Event::Replied(reply) => self.show_reply(reply),
            Event::Calling(call) => {
                let name = format!("● {} ", one_line(&call.name, 64));
                term::spans(&[(Style::Accent, &name), (Style::Plain, &call.summary())]);
                term::spinner(Some(&call.name));
            }
            Event::Called(call, result) => self.show_result(call, result),
            Event::Compacted { before, after, summary } => {
                term::line(Style::Warn, &format!("Compacted from {before} to {after} tokens."));
                term::line(Style::Dim, summary.unwrap_or("The newest messages were shortened."));
            }
            Event::Stopped(stop, budget) => self.show_stop(stop, budget),
        }
    }

    fn approve(&self, tool: &str, risk: Risk, preview: &str) -> Approval {
        if self.trusted.borrow().contains(tool) {
            term::diff(preview);
            return Approval::Yes;
        }
        let approval =
            self.console.approve(&format!("Allow {tool}?"), preview, risk == Risk::Write);
        if approval == Approval::Always {
            self.trusted.borrow_mut().insert(tool.to_owned());
        }
        approval
    }

    fn interrupt(&self) -> LocalBoxFuture<'static, ()> {
        Interrupt::listen().pressed().boxed_local()
    }
}

impl View {
    pub fn new(console: Console) -> Self {
        Self { console, trusted: RefCell::default(), shown: RefCell::default() }
    }

    fn show_reply(&self, reply: &Reply) {
        // Only what did not arrive in pieces is left to show.
        let shown = self.shown.take();
        let thinking = reply.message.thinking.trim().strip_prefix(shown.thinking.trim());
        if let Some(thinking) = thinking.filter(|rest| !rest.is_empty()) {
            term::line(Style::Dim, thinking.trim());
        }
        match shown.content {
            Some(mut markdown) => markdown.finish(),
            None => Markdown::print(&reply.message.content),
        }
        reply.warning.iter().for_each(|warning| term::line(Style::Warn, warning));
        if let Some(flaw) = &reply.flaw {
            term::line(Style::Warn, &format!("Sent back: {}", flaw.lines().next().unwrap_or(flaw)));
        }
    }

    fn show_result(&self, call: &ToolCall, result: &ToolResult) {
        let (mark, text) = match &result.outcome {
            Ok(data) => ((Style::Good, "  ✓ "), data),
            Err(error) => ((Style::Bad, "  ✗ "), error),
        };
        let summary = format!("{} ({} ms)", one_line(text, 84), result.latency.as_millis());
        term::spans(&[mark, (Style::Dim, &summary)]);
        self.console.record_tool(call, result.outcome.is_ok(), &result.text(), result.latency);
    }

    fn show_stop(&self, stop: &Stop, budget: &Budget) {
        let (name, _, message) = stop.describe();
        match stop {
            Stop::Answered(answer) => term::answer(answer),
            Stop::HandedBack => {}
            Stop::Failed(error) => term::spans(&[(Style::Bad, "error: "), (Style::Plain, error)]),
            _ => term::line(Style::Warn, message),
        }
        let (steps, calls) = (count(budget.steps, "step"), count(budget.calls, "tool call"));
        let (usage, seconds) = (budget.usage, budget.elapsed.as_secs_f64());
        term::line(Style::Dim, &format!("{steps} · {calls} · {usage} · {seconds:.1} s"));
        self.console.record_stop(name, message);
    }
}
