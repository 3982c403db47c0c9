//! The version of `run_command` that runs in the sandbox. Its risk is `Write`, and not `External`.
//! We never judge a command by its text, since `make` or `python x.py` can do anything. Instead,
//! the operating system limits what the command does.

use super::{alarm, refusal};
use crate::grants::Reach;
use crate::tool::{Action, Risk, Tool, ToolContext};
use crate::tools::shell;
use anyhow::{Result, anyhow};
use confinement::{Access, Protections, Sandbox};
use futures_util::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;
use tokio::sync::oneshot::{self, Sender};

pub const NAME: &str = "run_command";
/// This warning begins the preview of a command that asks to run outside the sandbox.
const UNCONFINED: &str = "Outside the sandbox, with all your rights. /undo can't take back what it \
                          does beyond the workspace's files.";

/// Replaces the external `run_command` in `tools` with the confined one.
pub fn confine(tools: &mut [Tool], sandbox: &Rc<Sandbox>) {
    let sandbox = sandbox.clone();
    let function = move |args, context| run_command(args, sandbox.clone(), context);
    // The reach is still `Shell`, which no guest gets, because even a confined command can read
    // much of the machine.
    let mut confined = Tool::new(NAME, Risk::Write, function).reaching(Reach::Shell);
    confined.is_confined = true;
    if let Some(external) = tools.iter_mut().find(|tool| tool.spec.name == NAME) {
        *external = confined;
    }
}

/// Run a shell command in the folder. Use it to build, test or look at git. It runs in a sandbox,
/// with no input and no network. Its background jobs and its /tmp end with it.
#[derive(Deserialize, JsonSchema)]
struct RunCommand {
    command: String,
    /// Seconds, default 120
    timeout: Option<u64>,
    /// false, unless a result asks for true
    unconfined: Option<bool>,
}

/// Prepares the action that runs a command, together with the alarm that checks it afterwards.
async fn run_command(
    args: RunCommand,
    sandbox: Rc<Sandbox>,
    context: ToolContext,
) -> Result<Action> {
    if args.unconfined == Some(true) {
        return run_unconfined(args, context).await;
    }
    let preview = format!("$ {}", args.command);
    // The alarm must run even if the work is stopped, so they are separate futures. A oneshot
    // channel carries one value from the work to the alarm: what was protected before the command.
    let (for_alarm, before) = oneshot::channel();
    let mut action = Action::new(
        &preview,
        run_confined(args, sandbox.clone(), for_alarm, context),
    );
    action.alarm = Some(alarm::changed_paths(before, sandbox).boxed_local());
    Ok(action)
}

/// Runs the command in the sandbox. If the command may write, the protections that it starts with
/// are sent to `for_alarm` first.
async fn run_confined(
    args: RunCommand,
    sandbox: Rc<Sandbox>,
    for_alarm: Sender<Protections>,
    context: ToolContext,
) -> Result<String> {
    let grants = &context.grants;
    let access = if grants.is_read_only() {
        Access::Read
    } else {
        Access::Write
    };
    let protections = sandbox.find_protections(&context.workspace).await?;
    if access == Access::Write {
        _ = for_alarm.send(protections.clone()); // `_ =` ignores the result
    }
    let timeout = shell::time_limit(args.timeout);
    let show = |output: &str| context.show_output(output);
    let running = sandbox.run(&args.command, &protections, access, timeout, show);
    // `make_time_for` extends the turn's default time limit by the time that the command takes.
    match context.clock.make_time_for(timeout, running).await {
        Ok(output) => Ok(refusal::explain(&args.command, output, grants)),
        Err(error) => Err(anyhow!(refusal::explain(
            &args.command,
            format!("{error:#}"),
            grants
        ))),
    }
}

/// Prepares a command that asks to run outside the sandbox. The action is marked as unconfined, and
/// `decide` then either refuses it or asks a person.
async fn run_unconfined(args: RunCommand, context: ToolContext) -> Result<Action> {
    let args = shell::RunCommand {
        command: args.command,
        timeout: args.timeout,
    };
    let mut action = shell::run_command(args, context).await?;
    action.preview = format!("{UNCONFINED}\n{}", action.preview);
    action.is_unconfined = true;
    action.needs_a_person = true;
    Ok(action)
}
