//! A complete agent. Read it in this order:
//!
//! * `agent`: the loop. Ask the model, run the tools it calls, repeat.
//! * `registry`: what a tool is, and how a call finds one.
//! * `tools`: the tools themselves.
//! * `turn`: the work on one message.
//! * `limits`: when to stop, and why.
//! * `frontend`: how the agent reaches a person.
//! * `conversation`, `state`: one person's chat, and what it owns.
//! * `commands`: the lines that begin with a slash.
//! * `terminal`: the frontend that we have. Nothing else prints or reads a key.
//!
//! This file only reads the flags and wires those together.

mod agent;
mod commands;
mod conversation;
mod frontend;
mod limits;
mod registry;
mod state;
mod terminal;
mod tools;
mod turn;

use anyhow::Result;
use clap::Parser;
use common::llm::Message;
use common::run::{Limits, Permissions, Run, RunArgs};
use std::process::ExitCode;
use std::rc::Rc;

#[derive(Parser)]
#[command(version, about)]
struct Args {
    #[command(flatten)]
    permissions: Permissions,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    limits: Limits,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    start(Args::parse()).await.unwrap_or_else(terminal::show_error).into()
}

async fn start(args: Args) -> Result<u8> {
    let run = Run::start(env!("CARGO_PKG_NAME"), &args.run, include_str!("../demo.json"))?;
    let console = Rc::new(run.console);
    let prompt = include_str!("system.md").to_owned() + &run.workspace.describe_setting();
    let state = state::State {
        history: vec![Message::system(prompt)],
        workspace: run.workspace,
        client: run.client,
        frontend: console.clone(),
        permissions: args.permissions,
        trusted: Default::default(),
        usage: Default::default(),
    };

    let mut registry = registry::Registry::default();
    tools::register(&mut registry)?;
    state.permissions.check_names(registry.tools.iter().map(|tool| &tool.spec.name))?;
    let agent = Rc::new(agent::Agent { registry, limits: args.limits });

    let conversation = conversation::Conversation { agent, state };
    Ok(terminal::run(&console, conversation).await)
}
