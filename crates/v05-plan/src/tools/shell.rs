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
    command: String,
    /// Seconds, default 120
    timeout: Option<u64>,
}

pub async fn run_command(args: RunCommand, _: &Turn<'_>) -> Result<Action> {
    let timeout = Duration::from_secs(args.timeout.filter(|seconds| *seconds > 0).unwrap_or(120));
    Ok(Action::new(&format!("$ {}", args.command), async move |turn| {
        let show = |output: &str| turn.show_output(output);
        let command = shell_runner::run(turn.state.workspace.root(), &args.command, timeout, show);
        turn.clock.make_time_for(timeout, command).await
    }))
}
