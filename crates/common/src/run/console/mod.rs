//! The user's side of a run, whether that is a keyboard, a pipe or a script.
//!
//! * This file: their lines, and Ctrl-C.
//! * `questions`: their answers.
//! * `show`: what they see.
//! * `scripted`: what a demo or a replay adds to all that.

mod deprecated;
mod questions;
mod scripted;
mod show;

pub use questions::Approval;

use super::{CancellationToken, RunArgs, input};
use crate::llm::script::Script;
use crate::llm::trace::Trace;
use crate::term::{self, Editor, Interrupt, Prompt};
use std::cell::{Cell, RefCell};

pub(super) enum Mode {
    Live,
    Replay(Script),
    Demo(Script),
}

enum Lines {
    Typed(Box<Editor>),
    Given(Box<dyn Iterator<Item = String>>),
}

pub struct Console {
    mode: Mode,
    lines: RefCell<Lines>,
    /// Only the deprecated methods write to it.
    trace: Trace,
    /// Set while the last line is being worked on.
    interrupt: RefCell<Option<Interrupt>>,
    shown: RefCell<show::Shown>,
    assume_yes: bool,
    has_task: bool,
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
        trace: Trace,
        mode: Mode,
        scratch: Option<tempfile::TempDir>,
    ) -> Self {
        let lines = match (&args.task, &mode) {
            (None, Mode::Live | Mode::Demo(_)) if term::can_ask() => {
                Lines::Typed(Editor::new().into())
            }
            (None, Mode::Live) => Lines::Given(Box::new(input::piped_lines())),
            (task, _) => Lines::Given(Box::new(task.clone().into_iter())),
        };
        Self {
            mode,
            lines: lines.into(),
            trace,
            interrupt: RefCell::default(),
            shown: RefCell::default(),
            assume_yes: args.yes,
            has_task: args.task.is_some(),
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
        !matches!(self.mode, Mode::Live)
    }

    /// Whether the one line to come was given on the command line.
    pub fn has_task(&self) -> bool {
        self.has_task
    }

    pub fn assumes_yes(&self) -> bool {
        self.assume_yes
    }

    /// The next line that isn't blank, or `None` at the end. `prompt` is called only for a person.
    pub fn next_line(&self, prompt: impl Fn() -> Prompt) -> Option<String> {
        self.interrupt.take();
        let mut line = self.scripted_line().unwrap_or_default();
        if self.exiting.get() {
            return None;
        }
        self.just_left_script.set(false);
        while line.trim().is_empty() {
            line = match &mut *self.lines.borrow_mut() {
                Lines::Typed(editor) => editor.read(prompt())?,
                Lines::Given(lines) => lines.next()?,
            };
        }
        Some(line.trim().to_owned())
    }

    /// From now until the next line is read, Ctrl-C cancels this token and does not end the program.
    pub fn ctrl_c(&self) -> CancellationToken {
        self.interrupt.borrow_mut().get_or_insert_with(Interrupt::listen).token()
    }
}
