//! Assume that the model will be fooled. Whatever it reads may hold orders, and no prompt can be
//! relied on to stop it from obeying. So we limit what its calls can do, whoever has thought of them.
//!
//! * This file: starting the sandbox, or refusing to start.
//! * `policy`: what a command may neither change nor read, and why.
//! * `tool`: the confined `run_command`, and the one way out.
//! * `refusal`: telling the model what has stopped a command.
//! * `alarm`: noticing what could not be prevented.
//! * `hosts`: which addresses may be fetched.

pub mod alarm;
pub mod hosts;
mod policy;
mod refusal;
pub mod tool;

use crate::frontend::Event;
use crate::state::State;
use anyhow::{Context, Result};
use common::host::sandbox::Sandbox;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const BANNER: &str = "sandbox: commands have no network, and write only in the workspace";
const NEVER_RUN: &str = "The sandbox for macOS has never been run by its authors. Test it first.";

/// It fails closed. To warn and go on unconfined would leave "always" with nothing behind it.
/// `named` are the folders of `--skills` and `--agents`.
pub async fn start(named: &[PathBuf], home: &Path, state: &mut State) -> Result<()> {
    let sandbox = Sandbox::start(policy::build(named), &state.workspace, home).await;
    let sandbox = sandbox.context("the sandbox cannot start, so nothing is run")?;
    state.sandbox = Some(Rc::new(sandbox));
    state.frontend.show(Event::Info(BANNER));
    if cfg!(target_os = "macos") {
        state.frontend.show(Event::Warning(NEVER_RUN));
    }
    Ok(())
}

/// The demo plays anywhere. With no sandbox, `run_command` just stays switched off.
pub async fn start_for_demo(home: &Path, state: &mut State) {
    if let Err(error) = start(&[], home, state).await {
        let warning = format!("{error:#}\nThe demo goes on, and its commands will not be run.");
        state.frontend.show(Event::Warning(&warning));
    }
}
