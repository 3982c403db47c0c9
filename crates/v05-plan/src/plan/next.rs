//! Each piece of the work on a plan ends by saying which comes next.

use crate::ending::Ending;
use common::Message;

/// The piece of work that `plan::drive` does next.
pub enum Next {
    /// Let the model read and propose a plan. The message is the user's request or feedback.
    Explore(Box<Message>),
    /// Show the plan, and ask the user whether to run it.
    Review,
    /// Carry out the next step.
    Step,
    /// Ask the user what to do about a step that has failed.
    Recover,
    /// Let the model review the finished work.
    Reflect,
    /// Tell the user how the plan has gone, and forget it.
    Conclude,
    /// Stop working on the plan, and return this ending to the caller.
    Leave(Ending),
}
