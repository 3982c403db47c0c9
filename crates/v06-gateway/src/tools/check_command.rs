//! The tool with which the model reads, awaits and stops a background command.

use crate::grants::Reach;
use crate::tool::{Tool, ToolContext};
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;
use std::time::Duration;

pub const NAME: &str = "check_command";
/// A command that is stopped ends within moments. This is only so that we can't wait for ever.
const TIME_TO_STOP: Duration = Duration::from_secs(5);
/// The longest wait. The model can call again, and meanwhile it hears from the user.
const MAX_WAIT_SECONDS: u64 = 1800;

/// Makes the tool. It is switched on whenever `shell` is, the tool that starts the commands. It
/// needs no question of its own, since the user has allowed each command already.
pub fn new(shell: &Tool) -> Tool {
    let mut tool = Tool::read(NAME, check_command).reaching(Reach::Shell);
    tool.goes_with = Some(Rc::new(shell.clone()));
    tool
}

/// Get a background command's new output. Wait for any result that you need before you answer.
#[derive(Deserialize, JsonSchema)]
struct CheckCommand {
    id: usize,
    /// Seconds to wait for its end
    wait: Option<u64>,
    stop: Option<bool>,
}

async fn check_command(args: CheckCommand, context: ToolContext) -> Result<String> {
    let command = context.background.get(args.id)?;
    let patience = Duration::from_secs(args.wait.unwrap_or(0).min(MAX_WAIT_SECONDS));
    context
        .clock
        .make_time_for(patience, command.process.wait(patience))
        .await;
    if args.stop == Some(true) {
        command.process.stop();
        command.process.wait(TIME_TO_STOP).await;
    }
    command.report().await
}
