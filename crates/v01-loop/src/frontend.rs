//! The agent's only contact with a person. A chat app or another agent can stand here too.

use crate::limits::Budget;
use crate::permissions::Approval;
use crate::stop::Stop;
use common::{Outcome, Reply, ToolCall};
use std::time::Duration;
use tasks::CancellationToken;

#[async_trait::async_trait(?Send)]
pub trait Frontend {
    fn show(&self, event: Event);
    /// Async, so only this conversation waits. The future is dropped if the work is stopped.
    async fn approve(&self, question: &str, preview: &str, offer_always: bool) -> Approval;
    /// The same, for what `--yes` must not agree to.
    async fn approve_in_person(&self, question: &str, preview: &str) -> Approval;
    /// Cancelling it stops the work on the current message. A token can't be reset, so give the
    /// same one throughout a message, and a new one for the next.
    fn cancellation(&self) -> CancellationToken;
}

pub enum Event<'a> {
    Asking,
    Notice(&'a str),
    Replied(&'a Reply),
    Calling(&'a ToolCall),
    /// The preview of a call that goes ahead with no question.
    Allowed(&'a str),
    /// The end of what a command has printed so far.
    Output(&'a str),
    Called(&'a ToolCall, &'a Outcome, Duration),
    Answered(&'a str),
    Stopped(&'a Stop),
    /// What a turn that has ended used, and how long it took.
    Spent(&'a Budget, Duration),
}
