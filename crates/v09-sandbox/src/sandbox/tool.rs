//! The same shell, at a lower risk. We never judge a command by its text, since `make` or
//! `python x.py` can do anything. The operating system judges what it does.

use super::refusal;
use crate::registry::{Action, Registry, Risk, Tool};
use crate::tools::shell;
use crate::turn::Turn;
use anyhow::{Context, Result, anyhow, ensure};
use confinement::Access;
use schemars::JsonSchema;
use serde::Deserialize;
use std::time::Duration;

const NAME: &str = "run_command";
const NO_WAY_OUT: &str = "not run. Call it again with unconfined: false. Only the user can allow \
                          more, with --allow run_command.";
const ONLY_READING: &str = "not run. You may only read for now. Call it with unconfined: false.";
const UNCONFINED: &str = "Outside the sandbox, with all your rights. /undo can't take back what it \
                          does beyond the workspace's files.";

/// Takes the place of the external tool of that name.
pub fn confine(registry: &mut Registry) {
    for tool in registry.tools.iter_mut().filter(|tool| tool.spec.name == NAME) {
        *tool = Tool { is_confined: true, ..Tool::new(NAME, Risk::Write, run_command) };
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

async fn run_command(args: RunCommand, turn: &Turn<'_>) -> Result<Action> {
    let RunCommand { command, timeout, unconfined } = args;
    if unconfined == Some(true) {
        return run_unconfined(shell::RunCommand { command, timeout }, turn).await;
    }
    Ok(Action::new(&format!("$ {command}"), async move |turn| {
        run_confined(&command, shell::time_limit(timeout), turn).await
    }))
}

async fn run_confined(command: &str, timeout: Duration, turn: &Turn<'_>) -> Result<String> {
    let state = &turn.state;
    let sandbox = state.sandbox.as_ref().context("there is no sandbox")?;
    let access = if state.is_read_only() { Access::Read } else { Access::Write };
    let survey = sandbox.survey(&state.workspace).await?;
    if access == Access::Write {
        turn.survey.replace(Some(survey.clone())); // for the alarm
    }
    let show = |output: &str| turn.show_output(output);
    let running = sandbox.run(command, &survey, access, timeout, show);
    match turn.clock.make_time_for(timeout, running).await {
        Ok(output) => Ok(refusal::explain(command, output, state)),
        Err(error) => Err(anyhow!(refusal::explain(command, format!("{error:#}"), state))),
    }
}

/// A fooled model will ask for this too. So it takes a flag, and then a person, every time.
async fn run_unconfined(args: shell::RunCommand, turn: &Turn<'_>) -> Result<Action> {
    ensure!(!turn.state.is_read_only(), ONLY_READING);
    ensure!(turn.state.permissions.allows(NAME), NO_WAY_OUT);
    let action = shell::run_command(args, turn).await?;
    let preview = format!("{UNCONFINED}\n{}", action.preview);
    Ok(Action { preview, needs_a_person: true, ..action })
}
