//! The reasons for a turn to end without an answer. Scripts rely on their names and exit statuses.

use repl::exit_status;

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
    /// As a trace names it.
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

    pub fn exit_status(&self) -> u8 {
        match self {
            Stop::Failed(_) => exit_status::FAILED,
            Stop::Interrupted => exit_status::INTERRUPTED,
            _ => exit_status::OVER_A_LIMIT,
        }
    }
}

impl From<anyhow::Error> for Stop {
    fn from(error: anyhow::Error) -> Self {
        Stop::Failed(error)
    }
}
