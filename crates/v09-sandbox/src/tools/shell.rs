//! The shell. Nothing can keep a command inside the workspace, which is why its risk is external.

use crate::tool::{Action, ToolContext};
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use shell_runner::Background;
use std::time::Duration;

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(120);
pub const IN_THE_BACKGROUND: &str =
    "In the background, until it ends, is stopped, or the agent ends:";

/// Run a shell command in the folder. Use it to build, test or use git. It gets no input, and what
/// it starts ends with it. Calls in one reply run in order, but an edit that comes after this one
/// is refused.
#[derive(Deserialize, JsonSchema)]
pub struct RunCommand {
    pub command: String,
    /// Seconds, default 120
    pub timeout: Option<u64>,
    /// For a server or a long build. It has no default timeout. Use no &
    pub background: Option<bool>,
}

/// This only prepares. Nothing in the `async` block runs until the call has been allowed.
pub async fn run_command(args: RunCommand, context: ToolContext) -> Result<Action> {
    if args.background == Some(true) {
        return start_in_background(args, context);
    }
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

/// The call ends when the command has started. `check_command` takes it from there.
fn start_in_background(args: RunCommand, context: ToolContext) -> Result<Action> {
    context.background.check_room()?;
    let preview = format!("{IN_THE_BACKGROUND}\n$ {}", args.command);
    let work = async move {
        let timeout = given_time_limit(args.timeout);
        let process = Background::start(context.workspace.root(), &args.command, timeout)?;
        context.background.add(&args.command, process).await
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
