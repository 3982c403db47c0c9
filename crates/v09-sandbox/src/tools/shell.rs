//! The shell. Nothing can keep a command inside the workspace, which is why it is external.

use crate::registry::Action;
use crate::turn::Turn;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

/// Run a shell command in the folder. Use it to build, test or use git. It gets no input, and its
/// background jobs end with it.
#[derive(Deserialize, JsonSchema)]
pub struct RunCommand {
    pub command: String,
    /// Seconds, default 120
    pub timeout: Option<u64>,
}

pub async fn run_command(args: RunCommand, _: &Turn<'_>) -> Result<Action> {
    let timeout = time_limit(args.timeout);
    Ok(Action::new(&format!("$ {}", args.command), async move |turn| {
        let show = |output: &str| turn.show_output(output);
        let command = shell_runner::run(turn.state.workspace.root(), &args.command, timeout, show);
        turn.clock.make_time_for(timeout, command).await
    }))
}

pub fn time_limit(seconds: Option<u64>) -> Duration {
    Duration::from_secs(seconds.filter(|seconds| *seconds > 0).unwrap_or(120))
}
