//! How replies, calls and results look on a terminal.

use common::{Outcome, Reply, ToolCall, Usage};
use std::cell::RefCell;
use std::time::{Duration, Instant};
use term::{Markdown, Style};
use text::redaction::Redactor;
use text::{count, one_line};
use unicode_width::UnicodeWidthStr;

const WAITING: &str = "waiting for the model";
const LIVE_LINES: usize = 5;
const LAST_LINES: usize = 10;

/// What is already on the screen of a reply that is arriving, or a call that is running.
#[derive(Default)]
struct Shown {
    thinking: String,
    thinking_redactor: Redactor,
    content: Option<Markdown>,
    /// The tool's name, and when it was first heard from.
    tool: String,
    call_id: String,
    since: Option<Instant>,
    /// Only a command has any.
    output: Option<String>,
}

impl Shown {
    /// Prints what was held back of the reply.
    fn flush(&mut self) {
        term::write(Style::Dim, &self.thinking_redactor.finish());
        self.content.iter_mut().for_each(Markdown::finish);
    }
}

pub struct View {
    shown: RefCell<Shown>,
    /// If so, a stream's events are being shown, and its text will follow them whole.
    is_verbose: bool,
}

impl View {
    pub fn new(is_verbose: bool) -> Self {
        Self {
            shown: RefCell::default(),
            is_verbose,
        }
    }

    /// Call before each request.
    pub fn show_waiting(&self) {
        self.shown.take(); // the last reply may have been interrupted
        term::spinner(Some(WAITING));
    }

    /// For news of a request that is still under way, such as a retry.
    pub fn show_notice(&self, notice: &str) {
        self.shown.take(); // a retry starts the reply again
        term::line(Style::Warn, notice);
        term::spinner(Some(WAITING));
    }

    pub fn show_thinking(&self, piece: &str) {
        if self.is_verbose {
            return;
        }
        let mut shown = self.shown.borrow_mut();
        shown.thinking += piece;
        term::write(Style::Dim, &shown.thinking_redactor.push(piece));
    }

    pub fn show_content(&self, piece: &str) {
        if self.is_verbose {
            return;
        }
        let mut shown = self.shown.borrow_mut();
        if shown.content.is_none() {
            shown.flush();
            term::end_line(); // of the thinking
        }
        shown.content.get_or_insert_default().push(piece);
    }

    /// Shows whatever of the reply did not arrive in pieces.
    pub fn show_reply(&self, reply: &Reply) {
        let mut shown = self.shown.take();
        shown.flush();
        let thinking = reply
            .message
            .thinking
            .trim()
            .strip_prefix(shown.thinking.trim());
        if let Some(thinking) = thinking.filter(|rest| !rest.is_empty()) {
            term::line(Style::Dim, thinking.trim());
        }
        if shown.content.is_none() {
            Markdown::print(&reply.message.text());
        }
        if let Some(warning) = &reply.warning {
            term::line(Style::Warn, warning);
        }
        if let Some(flaw) = &reply.flaw {
            term::line(
                Style::Warn,
                &format!("Sent back: {}", flaw.lines().next().unwrap_or(flaw)),
            );
        }
    }

    pub fn show_call(&self, call: &ToolCall) {
        self.shown.replace(Shown {
            tool: call.name.clone(),
            call_id: call.id.clone(),
            ..Shown::default()
        });
        let name = term::fit_to_screen(&format!("● {} ", one_line(&call.name, 64)), 0);
        let summary = term::fit_to_screen(&call.summary(), name.width());
        term::spans(&[(Style::Accent, &name), (Style::Plain, &summary)]);
        term::spinner(Some(&call.name));
    }

    /// For a call that goes ahead with no question.
    pub fn show_preview(&self, call: &ToolCall, preview: &str) {
        term::diff(preview);
        if self.shown.borrow().call_id == call.id {
            term::spinner(Some(&call.name));
        }
    }

    /// `output` is the end of what a command has printed so far. Only the latest call's is shown.
    pub fn show_output(&self, call_id: &str, output: &str) {
        let mut shown = self.shown.borrow_mut();
        if shown.call_id != call_id {
            return;
        }
        let since = *shown.since.get_or_insert_with(Instant::now);
        term::show_progress(&shown.tool, since, &last_lines(output, LIVE_LINES));
        shown.output = Some(output.to_owned());
    }

    pub fn show_result(&self, outcome: &Outcome, latency: Duration) {
        let output = self.shown.take().output;
        let detail = outcome.detail();
        let summary = match &output {
            Some(_) if outcome.is_done() => "exit status: 0",
            Some(_) => detail.lines().next().unwrap_or_default(),
            // An edit's result ends with its diff, which the user has just seen as the preview.
            None => detail.split("\n@@ ").next().unwrap_or_default(),
        };
        show_last_lines(&output.unwrap_or_default());
        let mark = if outcome.is_done() {
            (Style::Good, "  ✓ ")
        } else {
            (Style::Bad, "  ✗ ")
        };
        let time = format!(" ({} ms)", latency.as_millis());
        let summary = term::fit_to_screen(&one_line(summary, 84), mark.1.width() + time.len());
        term::spans(&[mark, (Style::Dim, &summary), (Style::Dim, &time)]);
    }

    /// Shows what was held back of a reply that will not be finished.
    pub fn flush(&self) {
        self.shown.take().flush();
    }

    /// Call after each turn.
    pub fn show_totals(&self, steps: usize, calls: usize, usage: Usage, time: Duration) {
        term::clear_subagent_lines(); // one that has crashed could not take its own away
        let steps = count(steps, "step");
        let calls = count(calls, "tool call");
        let seconds = time.as_secs_f64();
        term::line(
            Style::Dim,
            &format!("{steps} · {calls} · {usage} · {seconds:.1} s"),
        );
    }
}

fn show_last_lines(output: &str) {
    let lines = last_lines(output, LAST_LINES + 1);
    for (at, line) in lines.iter().enumerate() {
        let line = if at == 0 && lines.len() > LAST_LINES {
            "…"
        } else {
            line
        };
        let line = format!(
            "  │ {}",
            line[..line.floor_char_boundary(400)].replace('\t', "  ")
        );
        term::line(Style::Dim, &term::fit_to_screen(&line, 0));
    }
}

/// A progress bar draws itself again after each `\r`, and only its last state counts.
fn last_lines(output: &str, wanted: usize) -> Vec<&str> {
    let lines = output.trim_end().lines().rev().take(wanted);
    let mut lines: Vec<&str> = lines
        .filter_map(|it| it.trim_end().rsplit('\r').next())
        .collect();
    lines.reverse();
    lines
}
