//! The lines that the user gives, from the keyboard, a pipe or the command line, and their Ctrl-C.

use crate::editor::{Editor, Prompt};
use crate::piped::piped_lines;
use crate::prompt_history::PromptHistory;
use anyhow::Result;
use common::{Kind, Message};
use signals::Interrupt;
use std::cell::{Cell, RefCell};
use std::iter::Peekable;
use tasks::{CancellationToken, Fault};
use term::{Listener, Style};
use trace::Trace;

/// Where the lines come from.
pub enum Lines {
    Typed(Box<Editor>),
    Given(Box<Peekable<Box<dyn Iterator<Item = Result<Message>>>>>),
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
        Self::given(Box::new(piped_lines().map(|line| line.map(typed))))
    }

    /// One line, or none.
    pub fn task(task: Option<Message>) -> Self {
        Self::given(Box::new(task.into_iter().map(Ok)))
    }

    fn given(lines: Box<dyn Iterator<Item = Result<Message>>>) -> Self {
        Self::Given(Box::new(lines.peekable()))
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
    has_refused_a_call: Cell<bool>,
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
            has_refused_a_call: Cell::new(false),
        }
    }

    /// Whether a person is typing the lines.
    pub fn is_chat(&self) -> bool {
        matches!(*self.lines.borrow(), Lines::Typed(_))
    }

    /// Whether a script has another line for us. On a pipe, this waits to find out.
    pub fn has_line_waiting(&self) -> bool {
        let Lines::Given(lines) = &mut *self.lines.borrow_mut() else {
            return false;
        };
        while lines
            .next_if(|line| line.as_ref().is_ok_and(is_blank))
            .is_some()
        {}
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
        self.interrupt
            .borrow_mut()
            .get_or_insert_with(listen)
            .token()
    }

    /// Call when the work on a line is over. Returns whether the run goes on: in a script, Ctrl-C
    /// means all of it.
    pub fn finish_line(&self) -> bool {
        self.listener.take();
        let was_interrupted = self
            .interrupt
            .take()
            .is_some_and(|it| it.token().is_cancelled());
        self.was_interrupted.set(was_interrupted);
        if self.is_chat() {
            return true;
        }
        show_unsent_draft();
        !was_interrupted && !term::has_lost_output()
    }

    /// The next line that isn't blank, or `None` at the end. `prompt` is called only for a person.
    pub fn read_line(&self, prompt: &dyn Fn() -> Prompt) -> Option<Message> {
        let mut line = typed(String::new());
        // After an interruption they may want to think again, so their lines wait at the prompt.
        if self.is_chat() && !self.was_interrupted.get() {
            line = typed(self.take_entered(|_| true).unwrap_or_default());
        }
        while is_blank(&line) {
            match self.read_any_line(prompt)? {
                Ok(next) => line = next,
                Err(error) => {
                    self.has_skipped_a_line.set(true);
                    self.show_error(&error);
                }
            }
        }
        Some(line.reworded(line.typed().trim()))
    }

    /// For a line that could not be carried out.
    pub fn show_error(&self, error: &anyhow::Error) {
        term::error(error);
        let reason = if error.is::<Fault>() {
            "failed"
        } else {
            "refused"
        };
        self.trace.stop(reason, &format!("{error:#}"));
    }

    /// Whether Ctrl-C stopped the work on the last line.
    pub fn was_interrupted(&self) -> bool {
        self.was_interrupted.get()
    }

    /// Whether any line could not be read.
    pub fn has_skipped_a_line(&self) -> bool {
        self.has_skipped_a_line.get()
    }

    /// Records that a call needed a yes, and that there was no terminal to ask on.
    pub fn note_refused_call(&self) {
        self.has_refused_a_call.set(true);
    }

    pub fn has_refused_a_call(&self) -> bool {
        self.has_refused_a_call.get()
    }

    /// The oldest line that was entered during a turn, if it is `wanted`.
    pub(crate) fn take_entered(&self, wanted: impl Fn(&str) -> bool) -> Option<String> {
        let line = term::take_entered(wanted)?;
        show_sent(&line);
        self.remember(&line);
        Some(line)
    }

    fn read_any_line(&self, prompt: &dyn Fn() -> Prompt) -> Option<Result<Message>> {
        let line = match &mut *self.lines.borrow_mut() {
            Lines::Typed(editor) => editor.read(prompt())?,
            Lines::Given(lines) => return lines.next(),
        };
        self.remember(&line);
        Some(Ok(typed(line)))
    }

    fn remember(&self, line: &str) {
        if let Some(history) = &self.history
            && let Err(error) = history.add(line)
        {
            term::line(
                Style::Dim,
                &format!("That line is not in the history: {error:#}"),
            );
        }
    }
}

fn typed(line: String) -> Message {
    Message::of_kind(Kind::Typed, line)
}

fn is_blank(line: &Message) -> bool {
    line.typed().trim().is_empty()
}

/// Shows a line that was not typed at the prompt, as if it had been.
pub fn show_sent(line: &str) {
    term::spans(&[(Style::Accent, "> "), (Style::Bold, line)]);
}

/// After a task there is no prompt to keep it for.
fn show_unsent_draft() {
    let draft = term::take_draft();
    if !draft.trim().is_empty() {
        term::line(
            Style::Dim,
            &format!("Typed meanwhile, and not sent:\n{draft}"),
        );
    }
}

fn earlier_lines(history: &PromptHistory) -> Vec<String> {
    history.load().unwrap_or_else(|error| {
        term::line(
            Style::Warn,
            &format!("Earlier lines can't be recalled: {error:#}"),
        );
        Vec::new()
    })
}
