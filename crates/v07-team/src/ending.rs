//! How a turn ends.

/// How the work on a line from the user has ended. `main` turns the last one into the exit status.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Ending {
    #[default]
    Done,
    /// Something broke, such as the connection to the model.
    Failed,
    /// The line or a flag made no sense, so nothing was tried.
    Refused,
    /// The agent tried and gave up, as it does at a limit.
    Unfinished,
    /// There is an answer, but a call was refused because nobody was there to ask.
    NobodyToAsk,
    Interrupted,
}

/// The reasons for the loop to stop without an answer.
///
/// `thiserror` makes this an error type, and each `#[error]` is the text that the user sees.
#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("Stopped at the limit on steps (--max-steps).")]
    Steps,
    #[error("Stopped at the limit on tool calls (--max-tool-calls).")]
    ToolCalls,
    #[error("Stopped at the limit on time (--max-seconds).")]
    Seconds,
    #[error("Stopped at the token budget (--token-budget).")]
    Tokens,
    #[error("Stopped for no progress: two steps only repeated earlier calls.")]
    NoProgress,
    #[error("Stopped after three unusable replies in a row.")]
    Unusable,
    #[error("Interrupted by the user.")]
    Interrupted,
    #[error("{0:#}")]
    Failed(anyhow::Error),
}

impl Stop {
    /// What a trace calls it. Scripts rely on these names.
    pub fn name(&self) -> &'static str {
        match self {
            Stop::Steps => "steps",
            Stop::ToolCalls => "tool_calls",
            Stop::Seconds => "seconds",
            Stop::Tokens => "tokens",
            Stop::NoProgress => "no_progress",
            Stop::Unusable => "unusable",
            Stop::Interrupted => "interrupted",
            Stop::Failed(_) => "failed",
        }
    }

    pub fn ending(&self) -> Ending {
        match self {
            Stop::Failed(_) => Ending::Failed,
            Stop::Interrupted => Ending::Interrupted,
            _ => Ending::Unfinished,
        }
    }
}

/// This lets `?` turn any other error into a `Stop`.
impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Stop::Failed(error)
    }
}
