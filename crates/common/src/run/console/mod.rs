//! The user's side of a run: their lines and their answers, whether those come from a keyboard, a
//! pipe or a script. It all goes into the trace.

mod scripted;

use super::ask::{ask_approval, ask_choice};
use super::{RunArgs, input};
use crate::llm::ToolCall;
use crate::llm::script::Script;
use crate::llm::trace::{Record, Trace};
use crate::term::{self, Editor, Interrupt, Keyboard, Prompt, Style};

use std::cell::{Cell, RefCell};
use std::time::Duration;

const NOBODY_TO_ASK: &str = "there is no terminal to ask on, and --yes was not given";

#[derive(Clone, Debug, PartialEq)]
pub enum Approval {
    Yes,
    /// Yes, and to this tool from now on.
    Always,
    /// With the user's reason, which may be empty.
    No(String),
    /// Ctrl-C.
    Interrupted,
}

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
    trace: Trace,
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
        let (script_over, just_left_script, exiting, just_answered) = Default::default();
        Self {
            mode,
            lines: lines.into(),
            trace,
            assume_yes: args.yes,
            has_task: args.task.is_some(),
            script_over,
            just_left_script,
            exiting,
            just_answered,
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
    pub fn read(&self, prompt: impl Fn() -> Prompt) -> Option<String> {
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
        self.trace.record(Record::Input { text: line.trim().to_owned() });
        Some(line.trim().to_owned())
    }

    /// Shows `preview` and asks whether to go ahead.
    pub fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval {
        let keyboard = (term::can_ask() && !self.assume_yes).then(Keyboard::take);
        term::diff(preview);
        let approval = match &keyboard {
            Some(keyboard) => ask_approval(keyboard, question, offer_always),
            None if self.assume_yes || self.demo().is_some() => Approval::Yes,
            None => Approval::No(NOBODY_TO_ASK.into()),
        };
        let answer = match approval {
            Approval::Yes => "yes",
            Approval::Always => "always",
            Approval::No(_) => "no",
            Approval::Interrupted => "interrupted",
        };
        if keyboard.is_none() {
            let by = if self.assume_yes {
                "--yes"
            } else if answer == "yes" {
                "scripted"
            } else {
                "no terminal"
            };
            term::line(Style::Dim, &format!("  {question} {answer} ({by})"));
        }
        self.answered(question, answer, matches!(approval, Approval::Yes | Approval::Always));
        approval
    }

    /// Asks for one of `choices`, by its key or whole. `None` is Ctrl-C, or nobody to ask.
    pub fn choose(&self, question: &str, choices: &[&'static str]) -> Option<&'static str> {
        self.narrate();
        let scripted = self.demo().and_then(|it| it.take(|it| matches!(it, Record::Choice { .. })));
        let expected = choices.iter().copied().find(
            |choice| matches!(&scripted, Some(Record::Choice { answer, .. }) if answer == choice),
        );
        let choice = match expected {
            _ if term::can_ask() => ask_choice(&Keyboard::take(), question, choices).map(|it| it.0),
            _ => expected
                .inspect(|it| term::line(Style::Dim, &format!("  {question} {it} (scripted)"))),
        };
        self.answered(question, choice.unwrap_or("no answer"), choice == expected);
        choice
    }

    /// Whether [`Console::choose`] can get an answer.
    pub fn can_choose(&self) -> bool {
        term::can_ask() || self.demo().is_some()
    }

    /// Asks for a line of text. `None` is Ctrl-C, or nobody to ask.
    pub fn ask(&self, question: &str) -> Option<String> {
        let answer = term::can_ask().then(Keyboard::take)?.read_line(&format!("  {question} "))?;
        self.answered(question, &answer, true);
        Some(answer.trim().to_owned())
    }

    /// Call before each request: the demo comments here, and waits for the learner.
    pub fn before_step(&self) {
        self.narrate();
        if !self.just_answered.take() {
            self.wait_for_enter();
        }
        if self.just_left_script.get() {
            Interrupt::raise();
        }
    }

    /// Call after each tool call: a replay compares the result with the recorded one.
    pub fn record_tool(&self, call: &ToolCall, ok: bool, result: &str, latency: Duration) {
        match &self.mode {
            Mode::Replay(script) => scripted::compare(script, call, result),
            Mode::Demo(_) if self.script_over.get() => {
                term::line(Style::Warn, &format!("» The model would be told: {result}"));
            }
            _ => {}
        }
        self.just_answered.set(false);
        let (name, arguments) = (call.name.clone(), call.arguments.clone());
        let latency_ms = latency.as_millis() as u64;
        self.trace.record(Record::Tool { name, arguments, ok, result: result.into(), latency_ms });
    }

    /// Call after each turn.
    pub fn record_stop(&self, reason: &str, message: &str) {
        self.trace.record(Record::Stop { reason: reason.into(), message: message.into() });
        if reason == "interrupted" {
            self.leave_script();
        }
    }

    fn answered(&self, question: &str, answer: &str, as_scripted: bool) {
        self.trace.record(Record::Choice { question: question.into(), answer: answer.into() });
        self.just_answered.set(true);
        if !as_scripted {
            self.leave_script();
        }
    }
}
