//! A complete agent. Read it in this order:
//!
//! * `agent`: the loop. Ask the model, run the tools it calls, repeat.
//! * `stream`: a reply that arrives in pieces, put back together.
//! * `memory`: sessions, notes and compaction, over one database.
//! * `prompt`: the start of every request, which must not change.
//! * `skills`: instructions that are loaded when needed.
//! * `registry`: what a tool is, and how a call finds one.
//! * `tools`: the tools themselves.
//! * `limits`: when to stop, and why.
//! * `plan`: look first, agree on a plan, then carry it out.
//! * `view`: what the loop reports, put on the screen.
//! * `repl`: the prompt and its slash commands.
//!
//! This file only reads the flags and wires those together.

mod agent;
mod limits;
mod memory;
mod plan;
mod prompt;
mod registry;
mod repl;
mod skills;
mod stream;
#[cfg(test)]
mod tests;
mod tools;
mod view;

use agent::Agent;
use anyhow::Result;
use clap::Parser;
use common::host::Web;
use common::run::{Run, RunArgs};
use limits::Limits;
use memory::{sessions::Session, store::Store};
use registry::Registry;
use repl::Repl;
use skills::{Skills, activation::Activator};
use std::path::PathBuf;
use std::process::ExitCode;
use view::View;

const DEMO: &str = include_str!("../demo.json");

#[derive(Parser)]
#[command(version, about)]
struct Args {
    /// Offer the model only these tools
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    tools: Option<Vec<String>>,
    /// Offer a tool that can reach beyond the workspace, e.g. run_command
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    allow: Vec<String>,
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
    #[command(flatten)]
    run: RunArgs,
    #[command(flatten)]
    web: Web,
    #[command(flatten)]
    limits: Limits,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    match wire(Args::parse()) {
        Ok(repl) => repl.run().await.into(),
        Err(error) => {
            common::term::error(&error);
            repl::BAD_USAGE.into()
        }
    }
}

fn wire(args: Args) -> Result<Repl> {
    let mut run = Run::start(env!("CARGO_PKG_NAME"), &args.run, DEMO)?;
    if let Some(think) = args.think {
        run.client.set_think(think == "on")?;
    }
    if let Some(tokens) = args.context_window {
        run.client.set_window(tokens as usize);
    }
    let store = Store::open(&run.home, &run.workspace)?;
    let (workspace, window) = (&run.workspace, run.client.window());
    let mut skills =
        Skills::discover(&args.skills, workspace, run.user_home.as_deref(), prompt::share(window))?;
    skills.warnings.iter().for_each(|it| common::term::line(common::term::Style::Warn, it));
    if args.tools.as_ref().is_some_and(|only| !only.iter().any(|it| it == "activate_skill")) {
        skills.index.clear(); // the model could do nothing with it
    }
    let session = Session::new(store.clone(), prompt::build(workspace, &store, &skills, window)?);

    let mut registry = Registry::new(args.tools, args.allow);
    tools::register(&mut registry, &run.workspace, &args.web);
    memory::tools::register(&mut registry, &session);
    let activator = Activator::register(&mut registry, skills, &session, workspace, window);
    let inbox = plan::tools::register(&mut registry);
    registry.check_names()?;

    let agent = Agent {
        client: run.client,
        registry,
        limits: args.limits,
        streaming: !args.no_stream,
        history: session,
        gauge: Default::default(),
        usage: Default::default(),
    };
    let view = View::new(run.console);
    let mut repl = Repl { agent, view, workspace: run.workspace, activator, plan: None, inbox };
    if args.continue_latest || args.resume.is_some() {
        repl.resume(args.resume.as_deref())?;
    }
    repl.set_planning(args.plan || repl.is_planning());
    args.skill.iter().try_for_each(|name| repl.load_skill(name, ""))?;
    Ok(repl)
}
