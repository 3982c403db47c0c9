//! The version of `run_command` that runs in the sandbox. Its risk is `Write`, and not `External`.
//! We never judge a command by its text, since `make` or `python x.py` can do anything. Instead,
//! the operating system limits what the command does.

use super::{alarm, refusal};
use crate::grants::{Grants, Reach};
use crate::tool::{Action, Risk, Tool, ToolContext};
use crate::tools::shell;
use anyhow::{Result, anyhow, ensure};
use confinement::{Access, Network, Protections, Sandbox, Terms};
use futures_util::FutureExt;
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;
use tokio::sync::oneshot::{self, Sender};

pub const NAME: &str = "run_command";
/// This warning begins the preview of a command that asks to run outside the sandbox.
const UNCONFINED: &str = "Outside the sandbox, with all your rights. /undo can't take back what it \
                          does beyond the workspace's files.";

/// This one begins the preview of a command that asks for the network.
const OPEN_NETWORK: &str = "This one command gets the network: the internet, and the servers on this machine and \
                            near it. It could send them the workspace's files. It stays in the sandbox, \
                            and secrets stay hidden.";

/// The sandbox of macOS can do less than the tool's description says, so this is added to it.
const ON_MACOS: &str = " On this system there is no localhost either, and network: true, git commit \
                        and writes to /tmp all fail.";

/// Replaces the external `run_command` in `tools` with the confined one.
pub fn confine(tools: &mut [Tool], sandbox: &Rc<Sandbox>) {
    let sandbox = sandbox.clone();
    let function = move |args, context| run_command(args, sandbox.clone(), context);
    // The reach is still `Shell`, which no guest gets, because even a confined command can read
    // much of the machine.
    let mut confined = Tool::new(NAME, Risk::Write, function).reaching(Reach::Shell);
    confined.is_confined = true;
    if cfg!(target_os = "macos") {
        confined.spec.description += ON_MACOS;
    }
    if let Some(external) = tools.iter_mut().find(|tool| tool.spec.name == NAME) {
        *external = confined;
    }
}

/// Run a shell command in the folder. Use it to build, test or use git. It is in a sandbox, with
/// no input and no network but a localhost that your commands share. What it starts, and its
/// $TMPDIR, end with it. Calls in a reply run in order, but a later edit is refused.
#[derive(Deserialize, JsonSchema)]
struct RunCommand {
    command: String,
    /// Seconds, default 120
    timeout: Option<u64>,
    /// For a server or a long build. It has no default timeout. Use no &
    background: Option<bool>,
    /// true only to install dependencies; the user is asked
    network: Option<bool>,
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
    let terms = terms_for(&args, &context.grants)?;
    let opens_the_network = matches!(terms.network, Network::Open);
    let mut preview = format!("$ {}", args.command);
    if args.background == Some(true) {
        context.background.check_room()?;
        preview = format!("{}\n{preview}", shell::IN_THE_BACKGROUND);
    }
    if opens_the_network {
        preview = format!("{OPEN_NETWORK}\n{preview}");
    }

    // The alarm must run even if the work is stopped, so they are separate futures. A oneshot
    // channel carries one value from the work to the alarm: what was protected before the command.
    let (for_alarm, before) = oneshot::channel();
    let mut action = Action::new(
        &preview,
        run_confined(args, terms, sandbox.clone(), for_alarm, context),
    );
    action.alarm = Some(alarm::changed_paths(before, sandbox).boxed_local());
    // With a network, a command can send away whatever it can read.
    action.needs_a_person = opens_the_network;
    Ok(action)
}

fn terms_for(args: &RunCommand, grants: &Grants) -> Result<Terms> {
    let access = if grants.is_read_only() {
        Access::Read
    } else {
        Access::Write
    };
    if args.network != Some(true) {
        return Ok(Terms {
            access,
            network: Network::Private(grants.network.clone()),
        });
    }
    ensure!(
        access == Access::Write,
        "not run. You may only read for now. Call it with network: false."
    );
    Ok(Terms {
        access,
        network: Network::Open,
    })
}

/// Runs the command in the sandbox. If the command may write, the protections that it starts with
/// are sent to `for_alarm` first.
async fn run_confined(
    args: RunCommand,
    terms: Terms,
    sandbox: Rc<Sandbox>,
    for_alarm: Sender<Protections>,
    context: ToolContext,
) -> Result<String> {
    let protections = sandbox.find_protections(&context.workspace).await?;
    if terms.access == Access::Write {
        _ = for_alarm.send(protections.clone()); // `_ =` ignores the result
    }
    let is_offline = matches!(terms.network, Network::Private(_));
    let result = if args.background == Some(true) {
        let timeout = shell::given_time_limit(args.timeout);
        let process = sandbox
            .start_in_background(&args.command, &protections, terms, timeout)
            .await?;
        context.background.add(&args.command, process).await
    } else {
        let timeout = shell::time_limit(args.timeout);
        let show = |output: &str| context.show_output(output);
        let running = sandbox.run(&args.command, &protections, terms, timeout, show);
        // `make_time_for` extends the turn's default time limit by the time that the command takes.
        context.clock.make_time_for(timeout, running).await
    };
    let explain = |output| refusal::explain(&args.command, output, is_offline, &context.grants);
    match result {
        Ok(output) => Ok(explain(output)),
        Err(error) => Err(anyhow!(explain(format!("{error:#}")))),
    }
}

/// Prepares a command that asks to run outside the sandbox. The action is marked as unconfined, and
/// `decide` then either refuses it or asks a person.
async fn run_unconfined(args: RunCommand, context: ToolContext) -> Result<Action> {
    let args = shell::RunCommand {
        command: args.command,
        timeout: args.timeout,
        background: args.background,
    };
    let mut action = shell::run_command(args, context).await?;
    action.preview = format!("{UNCONFINED}\n{}", action.preview);
    action.is_unconfined = true;
    action.needs_a_person = true;
    Ok(action)
}
