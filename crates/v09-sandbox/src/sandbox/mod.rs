//! The sandbox limits what a command can do. We assume that the model will be fooled: any text that
//! it reads may hold instructions, and no prompt reliably stops it from obeying them. So the limits
//! apply to every call, whoever has suggested it.
//!
//! * This file starts the sandbox, and makes the file tools respect the paths that it protects.
//! * `policy` says what a command may change and read, and why.
//! * `tool` has the confined `run_command`, which can also ask to run outside the sandbox.
//! * `refusal` tells the model when the sandbox has probably stopped a command.
//! * `alarm` warns the user of changes that the sandbox could not prevent.

pub mod alarm;
pub mod policy;
mod refusal;
#[cfg(test)]
mod tests;
pub mod tool;

use crate::frontend::{Event, Frontend};
use crate::permission_rules::rule::{Effect, Pattern, Rule};
use crate::state::State;
use crate::tool::Action;
use anyhow::{Context, Result};
use confinement::{Policy, Sandbox};
use startup::{Mode, Run, existing_path};
use std::path::{Path, PathBuf};
use std::rc::Rc;

/// The user is shown this line when the sandbox has started.
const BANNER: &str = "sandbox: commands have no network, and write only in the workspace";
/// The user is shown this warning on macOS.
const NEVER_RUN: &str = "The sandbox for macOS has never been run by its authors. Test it first.";

const UNBOUND: &str = "With no sandbox, a rule for a path stops only a command that names the path. \
                       --sandbox stops them all.";

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Offer run_command in a sandbox, and ask before fetching from a host that you haven't named
    #[arg(long)]
    pub sandbox: bool,
    /// Let commands in the sandbox read this folder or file too
    #[arg(long, value_name = "PATH", requires = "sandbox", value_parser = existing_path)]
    pub sandbox_read: Vec<PathBuf>,
}

/// Starts the sandbox for `--sandbox` or for the demo. Returns `None` if there is to be no sandbox.
/// `named_folders` hold the user's skills and agents.
///
/// If `--sandbox` was given and the sandbox can't start, the program stops. Otherwise "always"
/// would approve commands that nothing limits.
pub async fn start(
    flags: &Flags,
    named_folders: &[PathBuf],
    run: &Run,
    frontend: &dyn Frontend,
) -> Result<Option<Rc<Sandbox>>> {
    if flags.sandbox {
        let policy = policy::build(named_folders, &flags.sandbox_read);
        return Ok(Some(start_with(policy, run, frontend).await?));
    }
    if run.mode != Mode::Demo {
        return Ok(None);
    }
    // The demo must work on any machine. If no sandbox can start, `run_command` stays switched off.
    let started = start_with(policy::build(&[], &[]), run, frontend).await;
    if let Err(error) = &started {
        let warning = format!("{error:#}\nThe demo goes on, and its commands will not be run.");
        frontend.show(Event::Warning(&warning));
    }
    Ok(started.ok())
}

/// Starts a sandbox with `policy`, and tells the user what it limits.
async fn start_with(policy: Policy, run: &Run, frontend: &dyn Frontend) -> Result<Rc<Sandbox>> {
    let sandbox = Sandbox::start(policy, &run.workspace, &run.home).await;
    let sandbox = sandbox.context("the sandbox cannot start, so nothing is run")?;
    frontend.show(Event::Info(BANNER));
    if let Some(top) = sandbox.larger_repository().map(Path::display) {
        frontend.show(Event::Warning(&format!(
            "Commands see only this part of {top}. To show them the rest, name it with --sandbox-read."
        )));
    }
    if cfg!(target_os = "macos") {
        frontend.show(Event::Warning(NEVER_RUN));
    }
    Ok(Rc::new(sandbox))
}

/// Warns a user whose rules guard a path, and whose commands nothing confines.
pub fn warn_of_unbound_rules(state: &State) {
    let has_unconfined_shell =
        state.sandbox.is_none() && state.registry.find(tool::NAME, &state.grants).is_ok();
    let guards_a_path = |rule: &Rule| {
        rule.effect != Effect::Allow && matches!(rule.pattern, Pattern::Read(_) | Pattern::Write(_))
    };
    if has_unconfined_shell && state.grants.rules.list().iter().any(guards_a_path) {
        state.show(Event::Warning(UNBOUND));
    }
}

/// Makes `action` need a person's yes if it writes a file that the sandbox protects. The file tools
/// run outside the sandbox, so "always" or `--yes` would otherwise let them write such a file.
pub async fn guard_write(action: &mut Action, state: &State) -> Result<()> {
    if let (Some(sandbox), Some(change)) = (&state.sandbox, &action.change)
        && sandbox.guards(change).await?
    {
        action.needs_a_person = true;
    }
    Ok(())
}
