//! The agent's only contact with a person.
//!
//! A frontend shows events and relays questions. It decides nothing, so a terminal, a chat app or
//! an editor can stand here without knowing any of the agent's rules.

use crate::ending::Stop;
use crate::limits::Budget;
use common::{Outcome, Reply, ToolCall};
use std::time::Duration;
use tasks::CancellationToken;

// This attribute lets a trait that has async methods be used as `dyn Frontend`. `?Send` says that
// its futures stay on one thread.
#[async_trait::async_trait(?Send)]
pub trait Frontend {
    fn show(&self, event: Event);

    /// Puts a question to the user, and waits for the answer. If the work is stopped meanwhile, the
    /// future is dropped, and the question must go with it.
    async fn ask(&self, question: &Question) -> Answer;

    /// Shows a question that is not asked, because `--yes` has answered it.
    async fn show_assumed(&self, question: &Question);

    /// A token that the frontend cancels when the user wants the work stopped, as with Ctrl-C. A
    /// token can't be reset, so give the same one throughout a message, and a new one for the next.
    fn cancellation(&self) -> CancellationToken;
}

/// Something that the user may want to see. An event only borrows its data, for as long as the call
/// to `show` takes.
pub enum Event<'a> {
    /// A request is about to go to the model.
    Asking,
    /// A short notice, such as that a request is being tried again.
    Notice(&'a str),
    /// A piece of the model's thinking, while its reply is still arriving.
    Thinking(&'a str),
    /// A piece of the reply's text. `Replied` follows the last piece.
    Content(&'a str),
    Replied(&'a Reply),
    /// A call is about to be checked and run.
    Calling(&'a ToolCall),
    /// A call goes ahead with no question. With its preview.
    Allowed(&'a ToolCall, &'a str),
    /// A call's id, and the end of what it has printed so far.
    Output(&'a str, &'a str),
    /// A call is over. With what came of it, and how long it took.
    Called(&'a ToolCall, &'a Outcome, Duration),
    /// The history has been shortened. The sizes are in tokens.
    Compacted {
        before: usize,
        after: usize,
        summary: Option<&'a str>,
    },
    /// News of the conversation, and not of a turn.
    Info(&'a str),
    /// The same, for something that the user may want to mend.
    Warning(&'a str),
    /// The turn has ended with this answer.
    Answered(&'a str),
    /// The turn has ended without one.
    Stopped(&'a Stop),
    /// What the turn used, and how long it took.
    Spent(Budget, Duration),
}

#[derive(Clone)]
pub struct Question {
    /// The id of the call that it is about, if it is about one.
    pub call_id: Option<String>,
    pub text: String,
    /// What the user should see before they answer. It may be empty.
    pub preview: String,
    /// There is at least one, and the first means "go ahead".
    pub choices: &'static [Choice],
}

impl Question {
    /// A question that is not about a call.
    pub fn new(text: &str, choices: &'static [Choice]) -> Self {
        Self {
            call_id: None,
            text: text.to_owned(),
            preview: String::new(),
            choices,
        }
    }

    /// The choices, as a person would type them.
    pub fn words(&self) -> Vec<&'static str> {
        self.choices.iter().map(|choice| choice.word()).collect()
    }

    /// The answer of a person who has typed `word`. One that is not among the choices is a no.
    pub fn answer(&self, word: &str, reason: String) -> Answer {
        let choice = self.choices.iter().find(|choice| choice.word() == word);
        Answer::Chosen(choice.copied().unwrap_or(Choice::No), reason)
    }

    /// What a trace calls `answer`.
    pub fn word_for(&self, answer: &Answer) -> &'static str {
        match answer {
            Answer::Chosen(choice, _) if self.choices.contains(choice) => choice.word(),
            Answer::Interrupted => "interrupted",
            _ => "no",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Yes,
    /// Yes, and to this tool for the rest of the conversation.
    Always,
    No,
}

impl Choice {
    pub fn word(self) -> &'static str {
        match self {
            Choice::Yes => "yes",
            Choice::Always => "always",
            Choice::No => "no",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Answer {
    /// With the user's reason, which may be empty.
    Chosen(Choice, String),
    /// The user has stopped the work instead.
    Interrupted,
    /// There is nobody to ask, as when a script runs the agent.
    Nobody,
}
