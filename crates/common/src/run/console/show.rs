//! How replies, calls and results look on a terminal.

use super::Console;
use crate::host::Workspace;
use crate::llm::{Client, Outcome, Reply, ToolCall, Usage};
use crate::run::{Response, Stop};
use crate::secret::Redactor;
use crate::term::{self, Markdown, Style};
use crate::text::{count, one_line};
use std::time::{Duration, Instant};
use unicode_width::UnicodeWidthStr;

const WAITING: &str = "waiting for the model";
const LIVE_LINES: usize = 5;
const LAST_LINES: usize = 10;

/// What is already on the screen of a reply that is arriving, or a call that is running.
#[derive(Default)]
pub(super) struct Shown {
    thinking: String,
    thinking_redactor: Redactor,
    content: Option<Markdown>,
    /// The tool's name, and when it was first heard from.
    tool: String,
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

impl Console {
    /// The end of the banner.
    pub fn show_greeting<'a>(&self, tools_off: impl IntoIterator<Item = &'a String>) {
        self.has_refused_a_call.set(false); // a question before this was not about a call
        let off: Vec<&str> = tools_off.into_iter().map(String::as_str).collect();
        if !off.is_empty() {
            term::line(Style::Dim, &format!("off: {} (see --allow and --tools)", off.join(", ")));
        }
        if self.is_chat() {
            term::line(Style::Dim, "/help lists the commands; Esc or Ctrl-C stops a turn");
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
        if self.args.verbose {
            return; // the deltas are being shown, and the text will follow them whole
        }
        let mut shown = self.shown.borrow_mut();
        shown.thinking += piece;
        term::write(Style::Dim, &shown.thinking_redactor.push(piece));
    }

    pub fn show_content(&self, piece: &str) {
        if self.args.verbose {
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
        let thinking = reply.message.thinking.trim().strip_prefix(shown.thinking.trim());
        if let Some(thinking) = thinking.filter(|rest| !rest.is_empty()) {
            term::line(Style::Dim, thinking.trim());
        }
        if shown.content.is_none() {
            Markdown::print(&reply.message.content);
        }
        if let Some(warning) = &reply.warning {
            term::line(Style::Warn, warning);
        }
        if let Some(flaw) = &reply.flaw {
            term::line(Style::Warn, &format!("Sent back: {}", flaw.lines().next().unwrap_or(flaw)));
        }
    }

    pub fn show_call(&self, call: &ToolCall) {
        self.shown.replace(Shown { tool: call.name.clone(), ..Shown::default() });
        let name = term::fit_to_screen(&format!("● {} ", one_line(&call.name, 64)), 0);
        let summary = term::fit_to_screen(&call.summary(), name.width());
        term::spans(&[(Style::Accent, &name), (Style::Plain, &summary)]);
        term::spinner(Some(&call.name));
    }

    /// `output` is the end of what the running command has printed so far.
    pub fn show_output(&self, output: &str) {
        let mut shown = self.shown.borrow_mut();
        let since = *shown.since.get_or_insert_with(Instant::now);
        term::show_progress(&shown.tool, since, &last_lines(output, LIVE_LINES));
        shown.output = Some(output.to_owned());
    }

    /// A replay also says here where the result differs from the recorded one.
    pub fn show_result(&self, call: &ToolCall, outcome: &Outcome, latency: Duration) {
        let output = self.shown.take().output;
        let summary = match &output {
            Some(_) if outcome.is_done() => "exit status: 0",
            Some(_) => outcome.detail().lines().next().unwrap_or_default(),
            None => outcome.detail(),
        };
        show_last_lines(&output.unwrap_or_default());
        let mark = if outcome.is_done() { (Style::Good, "  ✓ ") } else { (Style::Bad, "  ✗ ") };
        let time = format!(" ({} ms)", latency.as_millis());
        let summary = term::fit_to_screen(&one_line(summary, 84), mark.1.width() + time.len());
        term::spans(&[mark, (Style::Dim, &summary), (Style::Dim, &time)]);
        self.after_call(call, &outcome.text());
    }

    pub fn show_stop(&self, stop: &Stop) {
        self.shown.take().flush();
        match stop {
            Stop::Failed(error) => term::error(error),
            _ => term::line(Style::Warn, &stop.to_string()),
        }
    }

    /// Call after each turn.
    pub fn show_totals(&self, steps: usize, calls: usize, usage: Usage, time: Duration) {
        term::clear_child_lines(); // one that has crashed could not take its own away
        let (steps, calls) = (count(steps, "step"), count(calls, "tool call"));
        let seconds = time.as_secs_f64();
        term::line(Style::Dim, &format!("{steps} · {calls} · {usage} · {seconds:.1} s"));
        if self.ctrl_c().is_cancelled() {
            self.leave_script();
        }
    }

    /// Shows the command that starts this program in this workspace and on this model again, with
    /// `flags` added. It grants nothing: `--yes` and `--allow` are for the user to repeat.
    pub fn show_way_back(&self, client: &Client, workspace: &Workspace, flags: &[&str]) {
        let mut words: Vec<String> =
            std::env::args_os().take(1).map(|it| it.to_string_lossy().into()).collect();
        if self.args.workspace.is_some() {
            words.extend(["-C".to_owned(), workspace.root().display().to_string()]);
        }
        let mut provider = self.args.provider.clone();
        if client.has_switched {
            provider.model = Some(client.model().into());
        }
        words.extend(provider.as_flags());
        let words = words.iter().map(String::as_str).chain(flags.iter().copied());
        let command = words.map(quote).collect::<Vec<_>>().join(" ");
        term::unbroken_line(Style::Dim, &format!("To come back: {command}"));
    }

    /// Returns its status.
    pub fn show_response(&self, response: &Response) -> u8 {
        term::table(response.rows.iter().map(|(name, text)| (name, text)));
        response.diffs.iter().for_each(|diff| term::diff(diff));
        for line in response.text.lines() {
            term::line(Style::Dim, line);
        }
        response.status
    }
}

fn show_last_lines(output: &str) {
    let lines = last_lines(output, LAST_LINES + 1);
    for (at, line) in lines.iter().enumerate() {
        let line = if at == 0 && lines.len() > LAST_LINES { "…" } else { line };
        let line = format!("  │ {}", line[..line.floor_char_boundary(400)].replace('\t', "  "));
        term::line(Style::Dim, &term::fit_to_screen(&line, 0));
    }
}

/// A progress bar draws itself again after each `\r`, and only its last state counts.
fn last_lines(output: &str, wanted: usize) -> Vec<&str> {
    let lines = output.trim_end().lines().rev().take(wanted);
    let mut lines: Vec<&str> = lines.filter_map(|it| it.trim_end().rsplit('\r').next()).collect();
    lines.reverse();
    lines
}

fn quote(word: &str) -> String {
    if cfg!(windows) {
        return if word.contains([' ', '"']) {
            format!("\"{}\"", word.replace('"', "\\\""))
        } else {
            word.into()
        };
    }
    shlex::try_quote(word).map_or(word.into(), Into::into)
}
