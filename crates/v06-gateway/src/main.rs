//! A complete agent. Read it in this order:
//!
//! * `agent`: the loop. Ask the model, run the tools it calls, repeat.
//! * `stream`: a reply that arrives in pieces, put back together.
//! * `store`: sessions, kept in one database.
//! * `memory`: compaction and notes, which choose what the model sees of it.
//! * `window`: how much the model can see.
//! * `skills`: instructions that are loaded when needed.
//! * `front_matter`: the settings at the top of a Markdown file.
//! * `rules`: instructions that always apply.
//! * `prompt`: the start of every request, which must not change.
//! * `plan`: look first, agree on a plan, then carry it out.
//! * `registry`: what a tool is, and how a call finds one.
//! * `tools`: the tools themselves.
//! * `turn`: the work on one message.
//! * `limits`, `stop`: when to stop, and why.
//! * `permissions`: what the user allows.
//! * `frontend`: how the agent reaches a person.
//! * `conversation`, `state`: one person's chat, and what it owns.
//! * `commands`, `response`: the lines that begin with a slash, and what a line leaves to be shown.
//! * `attach`: the files that a message names.
//! * `terminal`: a frontend for one person at a keyboard.
//! * `gateway`: a frontend for many, in chat apps. Only these two print.
//! * `hints`, `json_protocol`: help for small models. A strong one needs neither.
//!
//! This file only reads the flags and wires those together.

mod agent;
mod attach;
mod commands;
mod conversation;
mod front_matter;
mod frontend;
mod gateway;
mod hints;
mod json_protocol;
mod limits;
mod memory;
mod permissions;
mod plan;
mod prompt;
mod registry;
mod response;
mod rules;
mod skills;
mod state;
mod stop;
mod store;
mod stream;
mod terminal;
#[cfg(test)]
mod tests;
mod tools;
mod turn;
mod window;

use anyhow::Result;
use clap::Parser;
use database::Db;
use frontend::{Event, Frontend};
use limits::Limits;
use permissions::Permissions;
use response::Response;
use startup::{Run, RunArgs, agent_home};
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;
use terminal::Terminal;
use web_client::Web;

#[derive(Parser)]
#[command(version, about)]
struct Args {
    #[command(flatten)]
    permissions: Permissions,
    /// Wait for each reply instead of showing it as it arrives
    #[arg(long)]
    no_stream: bool,
    /// Switch the model's thinking on or off [default: the provider's choice]
    #[arg(long, value_parser = ["on", "off"])]
    think: Option<String>,
    /// Go on with this workspace's latest session
    #[arg(long = "continue", conflicts_with_all = ["resume", "demo", "replay"])]
    continue_latest: bool,
    /// Go on with the session whose id starts like this
    #[arg(long, value_name = "ID", conflicts_with_all = ["demo", "replay"])]
    resume: Option<String>,
    /// Tokens that the model can hold [default: the provider's, or 32768]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1024..))]
    context_window: Option<u32>,
    /// Look for skills in this folder too, before the usual ones
    #[arg(long, value_name = "DIR")]
    skills: Vec<PathBuf>,
    /// Start with this skill active
    #[arg(long, value_name = "NAME")]
    skill: Vec<String>,
    /// Start in plan mode: the agent only reads until you accept its plan
    #[arg(long)]
    plan: bool,
    /// Take messages from a browser page and from chat apps, and run the scheduled jobs
    #[arg(long, conflicts_with_all = ["task", "stdin", "demo", "replay"])]
    #[arg(conflicts_with_all = ["continue_latest", "resume", "skill", "plan"])]
    serve: bool,
    /// The browser page's port [default: 8600, or any that is free]
    #[arg(long, value_name = "N", requires = "serve")]
    port: Option<u16>,
    /// The chat apps and webhooks [default: channels.toml in AGENT_HOME]
    #[arg(long, value_name = "FILE")]
    channels: Option<PathBuf>,
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    web: Web,
    #[command(flatten)]
    limits: Limits,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    start(Args::parse()).await.unwrap_or_else(terminal::show_error).into()
}

async fn start(mut args: Args) -> Result<u8> {
    args.run.needs_model = args.serve;
    let mut run = Run::start(env!("CARGO_PKG_NAME"), &args.run, include_str!("../demo.json"))?;
    run.client.set_translator(json_protocol::JsonProtocol);
    if let Some(think) = args.think {
        run.client.set_think(think == "on")?;
    }
    if let Some(tokens) = args.context_window {
        run.client.set_window(tokens as usize);
    }
    let terminal = Rc::new(Terminal::new(&run, &args.run));
    // A replay has a home of its own, but its tools are real, and must not get the real tokens.
    let home = if args.run.replay.is_some() { agent_home()? } else { run.home.clone() };
    let settings = channels::Settings::load(args.channels.as_deref(), &home)?;
    let mut store = store::Store::new(Db::open(&run.home)?, &run.workspace)?;
    store.is_one_off = run.has_task;

    let (window, user_home) = (run.client.window(), run.user_home.as_deref());
    let mut skills =
        skills::Skills::discover(&args.skills, &run.workspace, user_home, prompt::share(window))?;
    for warning in &skills.warnings {
        terminal.show(Event::Warning(warning));
    }
    if !args.permissions.includes(skills::activation::TOOL) {
        skills.index.clear(); // the model could do nothing with it
    }
    let own_rules = rules::own_files(&run.home, user_home);
    let rules = rules::gather(&own_rules, &run.workspace, prompt::share(window), terminal.as_ref());
    let prompt = prompt::build(&rules, &store, &skills, &run.workspace)?;

    let state = state::State {
        history: store::session::Session::new(store, prompt),
        workspace: run.workspace,
        web: args.web,
        client: run.client,
        trace: run.trace,
        streaming: !args.no_stream,
        gauge: Default::default(),
        frontend: terminal.clone(),
        permissions: args.permissions,
        phase: state::Phase::Chat,
        plan: None,
        trusted: Default::default(),
        usage: Default::default(),
    };

    let mut registry = registry::Registry::default();
    tools::register(&mut registry)?;
    let may_send = state.permissions.allows(tools::send::TOOL);
    let webhooks = if may_send { settings.webhooks()? } else { Default::default() };
    tools::send::register(&mut registry, webhooks)?;
    memory::tools::register(&mut registry)?;
    skills.room = skills::activation::room(&registry.specs(&state), window);
    let skills = Rc::new(skills);
    skills::tool::register(&mut registry, skills.clone())?;
    plan::tools::register(&mut registry)?;
    state.permissions.check_names(registry.tools.iter().map(|tool| &tool.spec.name))?;
    let agent = Rc::new(agent::Agent { registry, limits: args.limits });

    let mut conversation = conversation::Conversation { agent, skills, own_rules, state };
    if args.serve {
        let (first, user_home, skill_folders) = (conversation, run.user_home, args.skills);
        let opener = gateway::open::Opener { first, home, user_home, skill_folders };
        let serving = gateway::serve(opener, settings, args.port, args.run.yes);
        return tokio::task::LocalSet::new().run_until(serving).await.map(|()| 0);
    }
    if args.continue_latest || args.resume.is_some() {
        let mut id = args.resume;
        if id.is_none() && run.user.input().is_chat() {
            id = conversation.state.history.store.last_chat()?;
        }
        terminal.show_response(&Response::text(conversation.resume(id.as_deref())?));
        conversation.load_plan()?;
    }
    if args.plan {
        conversation.state.set_planning(true);
    }
    for name in &args.skill {
        terminal.show(Event::Info(&conversation.load_skill(name, "")?));
    }
    Ok(terminal.run(conversation).await)
}
