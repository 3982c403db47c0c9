//! Each piece of the work on a plan ends by saying which comes next.

pub enum Next {
    /// With the user's request or feedback.
    Explore(String),
    Review,
    Step,
    /// From a step that failed.
    Recover,
    Reflect,
    /// With the exit status.
    Leave(u8),
}
