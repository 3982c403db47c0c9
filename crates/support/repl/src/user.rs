//! Whoever is at the other end of the terminal: a person, or a demo or a replay that plays one.

use crate::{Input, Prompt};
use common::{Message, Outcome, ToolCall};

/// What came of a question.
#[derive(Debug, PartialEq)]
pub enum Picked {
    /// One of the choices, and for "no" the reason, which may be empty.
    Chosen(&'static str, String),
    /// Ctrl-C.
    Interrupted,
    /// There is no terminal to ask on. Nothing has been shown.
    Nobody,
}

/// Waiting for an answer leaves the thread free, and dropping the future takes the question back.
#[async_trait::async_trait(?Send)]
pub trait User {
    fn input(&self) -> &Input;

    /// The next line that isn't blank, or `None` at the end. `prompt` is called only for a person.
    fn next_line(&self, prompt: &dyn Fn() -> Prompt) -> Option<Message>;

    /// The messages that have been entered since the turn began, up to the first command. A pipe has
    /// none: each of its lines is a turn.
    fn take_messages(&self) -> Vec<Message>;

    /// Shows `preview`, and asks whether to go ahead. `choices` include "yes" and "no".
    async fn approve(
        &self,
        question: &str,
        preview: &str,
        choices: &[&'static str],
        wants_a_reason: bool,
    ) -> Picked;

    /// Shows a question that is not asked, with its answer and what gave that, such as `--yes`.
    async fn skip_question(&self, question: &str, preview: &str, is_yes: bool, by: &str);

    /// Asks for one of `choices`, by its key or whole.
    async fn choose(&self, question: &str, choices: &[&'static str]) -> Picked;

    /// Asks for a line of text. `None` is Ctrl-C, or nobody to ask.
    async fn ask_text(&self, question: &str) -> Option<String>;

    /// From now on, Enter during a turn sends the line: to [`User::take_messages`], or else as the
    /// next line. `/stop` interrupts. Until this is called, such lines wait at the prompt.
    fn allow_steering(&self) {}

    // A person follows the run on the screen. A script has to be told how far it has come.

    fn before_request(&self) {}

    fn after_call(&self, _call: &ToolCall, _outcome: &Outcome) {}

    fn after_subagents_call(&self, _subagent: &str, _call: &ToolCall, _outcome: &Outcome) {}

    fn after_turn(&self) {}
}
