//! The lines that the user gives, from the keyboard, a pipe or the command line, and their Ctrl-C.

use crate::editor::{Editor, Prompt};
use crate::exit_status::{BAD_USAGE, FAILED, INTERRUPTED};
use crate::piped::piped_lines;
use crate::prompt_history::PromptHistory;
use anyhow::Result;
use signals::Interrupt;
use std::cell::{Cell, RefCell};
use std::iter::Peekable;
use tasks::{CancellationToken, Fault};
use term::{Listener, Style};
use trace::Trace;

/// Where the lines come from.
pub enum Lines {
    Typed(Box<Editor>),
    Given(Peekable<Box<dyn Iterator<Item = Result<String>>>>),
}

impl Lines {
    /// `paths` gives the paths that begin like its argument, for Tab after an `@`.
    pub fn typed(
        history: Option<&PromptHistory>,
        paths: impl Fn(&str) -> Vec<String> + Send + 'static,
    ) -> Self {
        let earlier = history.map(earlier_lines).unwrap_or_default();
        Self::Typed(Editor::new(earlier, Box::new(paths)).into())
    }

    pub fn piped() -> Self {
        Self::given(Box::new(piped_lines()))
    }

    /// One line, or none.
    pub fn task(task: Option<String>) -> Self {
        Self::given(Box::new(task.into_iter().map(Ok)))
    }

    fn given(lines: Box<dyn Iterator<Item = Result<String>>>) -> Self {
        Self::Given(lines.peekable())
    }
}

pub struct Input {
    lines: RefCell<Lines>,
    /// Where typed lines are kept for the next run, if they are.
    history: Option<PromptHistory>,
    trace: Trace,
    /// These two are set while the last line is being worked on.
    interrupt: RefCell<Option<Interrupt>>,
    listener: RefCell<Option<Listener>>,
    /// Whether Ctrl-C stopped the work on the last line.
    was_interrupted: Cell<bool>,
    has_skipped_a_line: Cell<bool>,
}

impl Input {
    /// `trace` hears of the lines that could not be carried out.
    pub fn new(lines: Lines, history: Option<PromptHistory>, trace: Trace) -> Self {
        Self {
            lines: lines.into(),
            history,
            trace,
            interrupt: RefCell::default(),
            listener: RefCell::default(),
            was_interrupted: Cell::new(false),
            has_skipped_a_line: Cell::new(false),
        }
    }

    /// Whether a person is typing the lines.
    pub fn is_chat(&self) -> bool {
        matches!(*self.lines.borrow(), Lines::Typed(_))
    }

    /// Whether a script has another line for us. On a pipe, this waits to find out.
    pub fn has_line_waiting(&self) -> bool {
        let Lines::Given(lines) = &mut *self.lines.borrow_mut() else { return false };
        while lines.next_if(|line| line.as_ref().is_ok_and(|it| it.trim().is_empty())).is_some() {}
        lines.peek().is_some()
    }

    /// From now until [`Input::finish_line`], Ctrl-C and Esc cancel this token, and other keys are
    /// kept for the prompt.
    pub fn ctrl_c(&self) -> CancellationToken {
        let listen = || {
            let interrupt = Interrupt::listen();
            self.listener.replace(Listener::start());
            interrupt
        };
        self.interrupt.borrow_mut().get_or_insert_with(listen).token()
    }

    /// Call when the work on a line is over. Returns whether the run goes on: in a script, Ctrl-C
    /// means all of it.
    pub fn finish_line(&self) -> bool {
        self.listener.take();
        let was_interrupted = self.interrupt.take().is_some_and(|it| it.token().is_cancelled());
        self.was_interrupted.set(was_interrupted);
        if self.is_chat() {
            return true;
        }
        show_unsent_draft();
        !was_interrupted && !term::has_lost_output()
    }

    /// The next line that isn't blank, or `None` at the end. `prompt` is called only for a person.
    pub fn read_line(&self, prompt: &dyn Fn() -> Prompt) -> Option<String> {
        let mut line = String::new();
        // After an interruption they may want to think again, so their lines wait at the prompt.
        if self.is_chat() && !self.was_interrupted.get() {
            line = self.take_entered(|_| true).unwrap_or_default();
        }
        while line.trim().is_empty() {
            line = self.read_any_line(prompt)?.unwrap_or_else(|error| {
                self.has_skipped_a_line.set(true);
                self.show_error(&error);
                String::new()
            });
        }
        Some(line.trim().to_owned())
    }

    /// For a line that could not be carried out. Returns its status.
    pub fn show_error(&self, error: &anyhow::Error) -> u8 {
        term::error(error);
        let is_fault = error.is::<Fault>();
        self.trace.stop(if is_fault { "failed" } else { "refused" }, &format!("{error:#}"));
        if is_fault { FAILED } else { BAD_USAGE }
    }

    /// The program's exit status, given that of its last line.
    pub fn exit_status(&self, last_line: u8) -> u8 {
        if self.was_interrupted.get() && !self.is_chat() {
            INTERRUPTED
        } else if term::has_lost_output() {
            FAILED
        } else if self.is_chat() {
            0
        } else if last_line == 0 && self.has_skipped_a_line.get() {
            BAD_USAGE
        } else {
            last_line
        }
    }

    /// The oldest line that was entered during a turn, if it is `wanted`.
    pub(crate) fn take_entered(&self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        let line = term::take_entered(wanted)?;
        show_sent(&line);
        self.remember(&line);
        Some(line)
    }

    fn read_any_line(&self, prompt: &dyn Fn() -> Prompt) -> Option<Result<String>> {
        let line = match &mut *self.lines.borrow_mut() {
            Lines::Typed(editor) => editor.read(prompt())?,
            Lines::Given(lines) => return lines.next(),
        };
        self.remember(&line);
        Some(Ok(line))
    }

    fn remember(&self, line: &str) {
        if let Some(history) = &self.history
            && let Err(error) = history.add(line)
        {
            term::line(Style::Dim, &format!("That line is not in the history: {error:#}"));
        }
    }
}

/// Shows a line that was not typed at the prompt, as if it had been.
pub fn show_sent(line: &str) {
    term::spans(&[(Style::Accent, "> "), (Style::Bold, line)]);
}

/// After a task there is no prompt to keep it for.
fn show_unsent_draft() {
    let draft = term::take_draft();
    if !draft.trim().is_empty() {
        term::line(Style::Dim, &format!("Typed meanwhile, and not sent:\n{draft}"));
    }
}

fn earlier_lines(history: &PromptHistory) -> Vec<String> {
    history.load().unwrap_or_else(|error| {
        term::line(Style::Warn, &format!("Earlier lines can't be recalled: {error:#}"));
        Vec::new()
    })
}
