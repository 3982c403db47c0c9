//! Each piece of the work on a plan ends by saying which comes next.

use crate::ending::Ending;
use common::Message;

pub enum Next {
    /// With the user's request or feedback.
    Explore(Box<Message>),
    Review,
    Step,
    /// From a step that failed.
    Recover,
    Reflect,
    Leave(Ending),
}
