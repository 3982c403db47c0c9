//! What the console does when the lines come from a demo or a replay.

use super::{Console, Mode};
use crate::llm::ToolCall;
use crate::llm::script::Script;
use crate::llm::trace::show_difference;
use crate::run::demo;
use crate::term::{self, Interrupt, Keyboard, Style};

impl Console {
    pub(super) fn demo(&self) -> Option<&Script> {
        if let Mode::Demo(script) = &self.mode { Some(script) } else { None }
    }

    pub(super) fn scripted_line(&self) -> Option<String> {
        let (Mode::Replay(script) | Mode::Demo(script)) = &self.mode else { return None };
        term::line(Style::Plain, "");
        self.narrate();
        let Some(line) = script.next_input() else {
            if self.demo().is_some() && script.announce_end() {
                term::line(Style::Plain, &demo::how_to_connect(&script.header().agent));
                if self.is_chat() && !self.exiting.get() {
                    term::line(
                        Style::Dim,
                        "The prompt is yours: try /help, /tools or /status, then /exit.",
                    );
                }
            }
            return None;
        };
        term::spans(&[(Style::Accent, "> "), (Style::Bold, &line)]);
        self.wait_for_enter();
        self.just_answered.set(true);
        if self.script_over.get() { self.scripted_line() } else { Some(line) }
    }

    /// Call before each request: the demo comments here, and waits for the learner.
    pub(super) fn before_step(&self) {
        self.narrate();
        if !self.just_answered.take() {
            self.wait_for_enter();
        }
        if self.just_left_script.get() {
            Interrupt::raise();
        }
    }

    pub(super) fn after_call(&self, call: &ToolCall, result: &str) {
        match &self.mode {
            Mode::Replay(script) => show_difference(&call.name, script.result_of(call), result),
            Mode::Demo(_) if self.script_over.get() => {
                term::line(Style::Warn, &format!("» The model would be told: {result}"));
            }
            _ => {}
        }
        self.just_answered.set(false);
    }

    pub(super) fn after_answer(&self, as_scripted: bool) {
        self.just_answered.set(true);
        if !as_scripted {
            self.leave_script();
        }
    }

    pub(super) fn narrate(&self) {
        for note in self.demo().map(Script::notes).unwrap_or_default() {
            term::line(Style::Warn, &format!("» {note}"));
        }
    }

    pub(super) fn wait_for_enter(&self) {
        if self.demo().is_none_or(Script::is_empty) || !term::can_ask() {
            return;
        }
        let typed = Keyboard::take().read_line("  [Enter] ");
        self.exiting.set(typed.as_ref().is_some_and(|it| ["/exit", "/quit"].contains(&it.trim())));
        if typed.is_none() || self.exiting.get() {
            self.leave_script();
        }
    }

    /// The scripted replies would make no sense after an answer that they don't expect.
    pub(super) fn leave_script(&self) {
        if let Some(script) = self.demo().filter(|script| !script.is_empty()) {
            script.abandon();
            self.script_over.set(true);
            self.just_left_script.set(true);
            term::line(Style::Warn, "» The script ends here. Only a real model could go on.");
        }
    }
}
