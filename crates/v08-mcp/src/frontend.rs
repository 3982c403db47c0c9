//! The agent's only contact with a person. A chat app or another agent can stand here too.

use crate::limits::Budget;
use crate::permissions::Approval;
use crate::stop::Stop;
use crate::store::jobs::Creator;
use crate::store::plan::{Plan, Verdict};
use anyhow::Result;
use common::{Outcome, Reply, ToolCall};
use std::time::Duration;
use tasks::CancellationToken;
use workspace_files::Change;

#[async_trait::async_trait(?Send)]
pub trait Frontend {
    fn show(&self, event: Event);
    /// Async, so only this conversation waits. The future is dropped if the work is stopped.
    async fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval;
    /// The same, for what `--yes` must not agree to.
    async fn approve_in_person(&self, question: &str, preview: &str) -> Approval;
    /// Asked before a command deletes something.
    async fn confirm(&self, question: &str) -> bool;
    /// Asked about the plan that was just proposed.
    async fn review(&self, question: &str) -> Review;
    /// Asked after a step has failed.
    async fn recover(&self, question: &str) -> Recovery;
    /// Whether the user has already sent another message.
    fn has_message_waiting(&self) -> bool;
    /// The messages that have arrived during the work. Once taken, they are part of it.
    fn take_messages(&self) -> Vec<String>;
    /// Whom a job that is made now would report to. `None` at a terminal.
    fn creator(&self) -> Option<Creator>;
    /// Fails if the user has no tokens left today. Only a gateway sets limits, here and below.
    fn check_tokens(&self) -> Result<()> {
        Ok(())
    }
    fn charge_tokens(&self, _tokens: usize) {}
    /// Fails if the user's files have no room for this change.
    async fn check_disk(&self, _change: &Change) -> Result<()> {
        Ok(())
    }
    /// Cancelling it stops the work on the current message. A token can't be reset, so give the
    /// same one throughout a message, and a new one for the next.
    fn cancellation(&self) -> CancellationToken;
}

pub enum Event<'a> {
    Asking,
    Notice(&'a str),
    /// These two are pieces of a reply that is still arriving. `Replied` says that it is done.
    Thinking(&'a str),
    Content(&'a str),
    Replied(&'a Reply),
    Calling(&'a ToolCall),
    /// The preview of a call that goes ahead with no question.
    Allowed(&'a str),
    /// The end of what a command has printed so far.
    Output(&'a str),
    Called(&'a ToolCall, &'a Outcome, Duration),
    Compacted {
        before: usize,
        after: usize,
        summary: Option<&'a str>,
    },
    /// These two are about the conversation, and come outside any turn.
    Info(&'a str),
    Warning(&'a str),
    /// Slow work before the first turn, or with `None` its end.
    Starting(Option<&'a str>),
    Proposed(&'a Plan),
    StepStarted(&'a Plan),
    StepEnded(&'a Plan, &'a Verdict),
    Paused,
    Reflecting,
    Summary(&'a str),
    /// These three begin with the name of a child.
    ChildDoing(&'a str, &'a str),
    ChildCalled(&'a str, &'a ToolCall, &'a Outcome),
    ChildEnded(&'a str, &'a Budget),
    Answered(&'a str),
    Stopped(&'a Stop),
    /// What a turn that has ended used, and how long it took.
    Spent(&'a Budget, Duration),
}

pub enum Review {
    Accept,
    /// With what should change.
    Modify(String),
    Cancel,
    /// The user has left the question open.
    Later,
    /// There is nobody to ask.
    Unattended,
}

#[derive(Debug)]
pub enum Recovery {
    Retry,
    Skip,
    Replan,
    Stop,
}
