//! A complete agent. Read it in this order:
//!
//! * `agent`: the loop. Ask the model, run the tools it calls, repeat.
//! * `prompt`: the start of every request.
//! * `registry`: what a tool is, and how a call finds one.
//! * `tools`: the tools themselves.
//! * `turn`: the work on one message.
//! * `limits`, `stop`: when to stop, and why.
//! * `permissions`: what the user allows.
//! * `frontend`: how the agent reaches a person.
//! * `conversation`, `state`: one person's chat, and what it owns.
//! * `commands`, `response`: the lines that begin with a slash, and what a line leaves to be shown.
//! * `attach`: the files that a message names.
//! * `terminal`: the frontend that we have. Nothing else prints or reads a key.
//! * `hints`, `json_protocol`: help for small models. A strong one needs neither.
//!
//! This file only reads the flags and wires those together.

mod agent;
mod attach;
mod commands;
mod conversation;
mod frontend;
mod hints;
mod json_protocol;
mod limits;
mod permissions;
mod prompt;
mod registry;
mod response;
mod state;
mod stop;
mod terminal;
mod tools;
mod turn;

use anyhow::Result;
use clap::Parser;
use common::Message;
use limits::Limits;
use permissions::Permissions;
use startup::{Run, RunArgs};
use std::process::ExitCode;
use std::rc::Rc;
use terminal::Terminal;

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
    let mut run = Run::start(env!("CARGO_PKG_NAME"), &args.run, include_str!("../demo.json"))?;
    run.client.set_translator(json_protocol::JsonProtocol);
    let terminal = Rc::new(Terminal::new(&run, &args.run));
    let prompt = prompt::build(&run.workspace);
    let state = state::State {
        history: vec![Message::system(prompt)],
        workspace: run.workspace,
        client: run.client,
        trace: run.trace,
        frontend: terminal.clone(),
        permissions: args.permissions,
        trusted: Default::default(),
        usage: Default::default(),
    };

    let mut registry = registry::Registry::default();
    tools::register(&mut registry)?;
    state.permissions.check_names(registry.tools.iter().map(|tool| &tool.spec.name))?;
    let agent = Rc::new(agent::Agent { registry, limits: args.limits });

    let conversation = conversation::Conversation { agent, state };
    Ok(terminal.run(conversation).await)
}
