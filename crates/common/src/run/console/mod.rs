//! The user's side of a run, whether that is a keyboard, a pipe or a script.
//!
//! * This file: their lines, Ctrl-C, and the exit status.
//! * `questions`: their answers.
//! * `show`: what they see.
//! * `children`: what they see of work that runs side by side.
//! * `steering`: lines that they enter during a turn.
//! * `scripted`: what a demo or a replay adds to all that.

mod children;
mod questions;
mod scripted;
mod show;
mod steering;

pub use questions::Approval;

use super::{CancellationToken, RunArgs, Stop, input};
use crate::host::prompt_history::PromptHistory;
use crate::host::{Fault, Workspace};
use crate::llm::script::Script;
use crate::llm::trace::Trace;
use crate::term::{self, Editor, Interrupt, Listener, Prompt, Style};
use anyhow::Result;
use std::cell::{Cell, RefCell};
use std::iter::Peekable;

const FAILED: u8 = 1;
const BAD_USAGE: u8 = 2;
/// The exit status of a run that answered, but in which a call was refused for want of a person.
pub const NOBODY_TO_ASK: u8 = 4;

pub(super) enum Mode {
    Live(PromptHistory),
    Replay(Script),
    Demo(Script),
}

enum Lines {
    Typed(Box<Editor>),
    Given(Peekable<Box<dyn Iterator<Item = Result<String>>>>),
}

pub struct Console {
    mode: Mode,
    lines: RefCell<Lines>,
    trace: Trace,
    /// These two are set while the last line is being worked on.
    interrupt: RefCell<Option<Interrupt>>,
    listener: RefCell<Option<Listener>>,
    shown: RefCell<show::Shown>,
    args: RunArgs,
    /// Set by Ctrl-C in a script, which means all of it.
    was_stopped: Cell<bool>,
    has_skipped_a_line: Cell<bool>,
    /// Set when a call needs a yes, and there is no terminal to ask on.
    has_refused_a_call: Cell<bool>,
    /// Set once the learner has left the demo's script.
    script_over: Cell<bool>,
    /// Set until the next line is read: the turn in which they left has no reply to come.
    just_left_script: Cell<bool>,
    /// Set by `/exit` at one of the demo's pauses.
    exiting: Cell<bool>,
    /// Set when the learner has just pressed Enter, and needn't be asked to again.
    just_answered: Cell<bool>,
    _scratch: Option<tempfile::TempDir>,
}

impl Console {
    pub(super) fn new(
        args: &RunArgs,
        workspace: &Workspace,
        trace: Trace,
        mode: Mode,
        scratch: Option<tempfile::TempDir>,
    ) -> Self {
        let given = |lines: Box<dyn Iterator<Item = _>>| Lines::Given(lines.peekable());
        let lines = match (&args.task, &mode) {
            (None, Mode::Live(_) | Mode::Demo(_)) if term::can_ask() => {
                let workspace = workspace.clone();
                let paths = Box::new(move |typed: &str| workspace.complete(typed));
                Lines::Typed(Editor::new(mode.earlier_lines(), paths).into())
            }
            (None, Mode::Live(_)) => given(Box::new(input::piped_lines())),
            (task, _) => given(Box::new(task.clone().into_iter().map(Ok))),
        };
        Self {
            mode,
            lines: lines.into(),
            trace,
            interrupt: RefCell::default(),
            listener: RefCell::default(),
            shown: RefCell::default(),
            args: args.clone(),
            was_stopped: false.into(),
            has_skipped_a_line: false.into(),
            has_refused_a_call: false.into(),
            script_over: false.into(),
            just_left_script: false.into(),
            exiting: false.into(),
            just_answered: false.into(),
            _scratch: scratch,
        }
    }

    /// Whether a person is typing the lines.
    pub fn is_chat(&self) -> bool {
        matches!(*self.lines.borrow(), Lines::Typed(_))
    }

    /// Whether what is stored now will be gone at exit, as in a replay or the demo.
    pub fn is_temporary(&self) -> bool {
        !matches!(self.mode, Mode::Live(_))
    }

    pub fn is_demo(&self) -> bool {
        self.demo().is_some()
    }

    /// Whether the one line to come was given on the command line.
    pub fn has_task(&self) -> bool {
        self.args.task.is_some()
    }

    /// Whether a script has another line for us. On a pipe, this waits to find out.
    pub fn has_line_waiting(&self) -> bool {
        let Lines::Given(lines) = &mut *self.lines.borrow_mut() else { return false };
        while lines.next_if(|line| line.as_ref().is_ok_and(|it| it.trim().is_empty())).is_some() {}
        lines.peek().is_some()
    }

    pub fn assumes_yes(&self) -> bool {
        self.args.yes
    }

    /// The next line that isn't blank, or `None` at the end. `prompt` is called only for a person.
    pub fn next_line(&self, prompt: impl Fn() -> Prompt) -> Option<String> {
        self.listener.take();
        let was_interrupted = self.interrupt.take().is_some_and(|it| it.token().is_cancelled());
        if !self.is_chat() {
            self.was_stopped.set(was_interrupted);
            self.show_unsent_draft();
            if was_interrupted || term::has_lost_output() {
                return None;
            }
        }
        let mut line = self.scripted_line().unwrap_or_default();
        if self.exiting.get() {
            return None;
        }
        self.just_left_script.set(false);
        // After an interruption they may want to think again, so their lines wait at the prompt.
        if line.is_empty() && self.is_chat() && !was_interrupted {
            line = self.take_entered(|_| true).unwrap_or_default();
        }
        while line.trim().is_empty() {
            line = self.read_line(&prompt)?.unwrap_or_else(|error| {
                self.has_skipped_a_line.set(true);
                self.show_error(&error);
                String::new()
            });
        }
        Some(line.trim().to_owned())
    }

    /// From now until the next line is read, Ctrl-C and Esc cancel this token, and other keys are
    /// kept for the prompt.
    pub fn ctrl_c(&self) -> CancellationToken {
        let listen = || {
            let interrupt = Interrupt::listen();
            self.listener.replace(Listener::start());
            interrupt
        };
        self.interrupt.borrow_mut().get_or_insert_with(listen).token()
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
        if self.was_stopped.get() {
            Stop::Interrupted.exit_status()
        } else if term::has_lost_output() {
            FAILED
        } else if self.is_chat() {
            0
        } else if last_line == 0 && self.has_skipped_a_line.get() {
            BAD_USAGE
        } else if last_line == 0 && self.has_refused_a_call.get() {
            NOBODY_TO_ASK
        } else {
            last_line
        }
    }

    fn read_line(&self, prompt: impl Fn() -> Prompt) -> Option<Result<String>> {
        let line = match &mut *self.lines.borrow_mut() {
            Lines::Typed(editor) => editor.read(prompt())?,
            Lines::Given(lines) => return lines.next(),
        };
        self.remember(&line);
        Some(Ok(line))
    }

    fn remember(&self, line: &str) {
        if let Mode::Live(history) = &self.mode
            && let Err(error) = history.add(line)
        {
            term::line(Style::Dim, &format!("That line is not in the history: {error:#}"));
        }
    }

    /// After a task there is no prompt to keep it for.
    fn show_unsent_draft(&self) {
        let draft = term::take_draft();
        if !draft.trim().is_empty() {
            term::line(Style::Dim, &format!("Typed meanwhile, and not sent:\n{draft}"));
        }
    }
}

impl Mode {
    fn earlier_lines(&self) -> Vec<String> {
        let Mode::Live(history) = self else { return Vec::new() };
        history.load().unwrap_or_else(|error| {
            term::line(Style::Warn, &format!("Earlier lines can't be recalled: {error:#}"));
            Vec::new()
        })
    }
}
