//! The shell. Nothing can keep a command inside the workspace, which is why its risk is external.

use crate::tool::{Action, ToolContext};
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(120);

/// Run a shell command in the folder. Use it to build, test or use git. It gets no input, and what
/// it starts ends with it. Calls in one reply run in order, but an edit that comes after this one
/// is refused.
#[derive(Deserialize, JsonSchema)]
pub struct RunCommand {
    pub command: String,
    /// Seconds, default 120
    pub timeout: Option<u64>,
}

/// This only prepares. Nothing in the `async` block runs until the call has been allowed.
pub async fn run_command(args: RunCommand, context: ToolContext) -> Result<Action> {
    let preview = format!("$ {}", args.command);
    let timeout = time_limit(args.timeout);
    let work = async move {
        let folder = context.workspace.root();
        let show = |output: &str| context.show_output(output);
        let command = shell_runner::run(folder, &args.command, timeout, show);
        // A long build does not mean that the agent is stuck, so its time is added to the turn's
        // default limit.
        context.clock.make_time_for(timeout, command).await
    };
    Ok(Action::new(&preview, work))
}

pub fn time_limit(seconds: Option<u64>) -> Duration {
    given_time_limit(seconds).unwrap_or(DEFAULT_TIME_LIMIT)
}

/// Some models send 0 for "no preference".
pub fn given_time_limit(seconds: Option<u64>) -> Option<Duration> {
    seconds
        .filter(|seconds| *seconds > 0)
        .map(Duration::from_secs)
}
