//! Assume that the model will be fooled. Whatever it reads may hold orders, and no prompt can be
//! relied on to stop it from obeying. So we limit what its calls can do, whoever has thought of them.
//!
//! * This file: starting the sandbox, or refusing to start.
//! * `policy`: what a command may change and read, and why.
//! * `tool`: the confined `run_command`, and the one way out.
//! * `refusal`: telling the model what has stopped a command.
//! * `alarm`: noticing what could not be prevented.
//! * `hosts`: which addresses may be fetched.

pub mod alarm;
pub mod hosts;
pub mod policy;
mod refusal;
pub mod tool;

use crate::frontend::Event;
use crate::state::State;
use anyhow::{Context, Result};
use confinement::{Policy, Sandbox};
use std::path::Path;
use std::rc::Rc;

const BANNER: &str = "sandbox: commands have no network, and write only in the workspace";
const NEVER_RUN: &str = "The sandbox for macOS has never been run by its authors. Test it first.";

/// It fails closed. To warn and go on unconfined would leave "always" with nothing behind it.
pub async fn start(policy: Policy, home: &Path, state: &mut State) -> Result<()> {
    let sandbox = Sandbox::start(policy, &state.workspace, home).await;
    let sandbox = sandbox.context("the sandbox cannot start, so nothing is run")?;
    state.frontend.show(Event::Info(BANNER));
    if let Some(top) = sandbox.larger_repository().map(Path::display) {
        state.frontend.show(Event::Warning(&format!(
            "Commands see only this part of {top}. To show them the rest, name it with --sandbox-read."
        )));
    }
    state.sandbox = Some(Rc::new(sandbox));
    if cfg!(target_os = "macos") {
        state.frontend.show(Event::Warning(NEVER_RUN));
    }
    Ok(())
}

/// The demo plays anywhere. With no sandbox, `run_command` just stays switched off.
pub async fn start_for_demo(home: &Path, state: &mut State) {
    if let Err(error) = start(policy::build(&[], &[]), home, state).await {
        let warning = format!("{error:#}\nThe demo goes on, and its commands will not be run.");
        state.frontend.show(Event::Warning(&warning));
    }
}
