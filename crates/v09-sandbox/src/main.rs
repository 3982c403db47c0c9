//! A complete agent. Read it in this order.
//!
//! The loop, and the path of one tool call:
//!
//! * `agent`: the loop. Ask the model, run the tools that it calls, repeat.
//! * `ask`: one request to the model.
//! * `stream`: a reply that arrives in pieces, put back together.
//! * `act`: one call, from the model's reply to its result.
//! * `tool`, `registry`: what a tool is, and how a call finds one.
//! * `tools`: the tools themselves. Add yours there.
//! * `grants`: what the user has allowed.
//! * `permissions`: the one function that decides, from those, whether a call may run.
//! * `addresses`: the web addresses that the model did not make up.
//! * `question`: asking the user.
//!
//! What the loop works with:
//!
//! * `state`: what one conversation owns, such as its history.
//! * `prompt`: the system prompt, which starts every request.
//! * `turn`: the work on one message from the user.
//! * `limits`, `last_step`, `progress`, `ending`: when a turn stops, and how it has ended.
//! * `store`: sessions, kept in one database.
//! * `context_window`, `memory`: how much the model can see, and what it is shown.
//! * `skills`, `front_matter`: instructions that are loaded when needed, and their files.
//! * `rules`: instructions that always apply.
//! * `plan`, `step`: look first, agree on a plan, then carry it out.
//! * `steering`: messages that arrive during a turn.
//! * `background`: commands that run on during it, and after it.
//! * `pictures`: what the model is shown besides text.
//! * `job_grant`: what a scheduled job may do with nobody there.
//! * `quota`: how much a guest may use.
//! * `team`, `reserve`: subagents, and what they must leave of their parent's limits.
//! * `mcp`, `example_server`: tools that live in other programs, and one such program.
//! * `sandbox`, `named_hosts`: limits on what a fooled model can do.
//! * `permission_rules`: what the user allows and forbids for good.
//! * `checkpoint`: a record of what it did, so that it can be taken back.
//!
//! Between the loop and a person:
//!
//! * `app`: the flags, and opening a conversation.
//! * `conversation`: what happens to a line from the user.
//! * `commands`, `response`: the lines that begin with a slash, and what they give back.
//! * `attach`: the files that a message names.
//! * `frontend`: the trait through which the agent reaches a person.
//! * `terminal`: a frontend for one person at a keyboard.
//! * `gateway`, `gateway_flags`: a frontend for many people, in chat apps.
//!
//! `hints` and `json_protocol` help small models. A strong model needs neither.

mod act;
mod addresses;
mod agent;
mod app;
mod ask;
mod attach;
mod background;
mod checkpoint;
mod commands;
mod context_window;
mod conversation;
mod ending;
mod example_server;
mod front_matter;
mod frontend;
mod gateway;
mod gateway_flags;
mod grants;
mod hints;
mod job_grant;
mod json_protocol;
mod last_step;
mod limits;
mod mcp;
mod memory;
mod named_hosts;
mod permission_rules;
mod permissions;
mod pictures;
mod plan;
mod progress;
mod prompt;
mod question;
mod quota;
mod registry;
mod reserve;
mod response;
mod rules;
mod sandbox;
mod skills;
mod state;
mod steering;
mod step;
mod store;
mod stream;
mod team;
mod terminal;
mod tool;
mod tools;
mod turn;

use anyhow::Result;
use app::{App, Args};
use ending::Ending;
use repl::exit_status;
use startup::Run;
use std::process::ExitCode;
use std::rc::Rc;
use terminal::Terminal;

const NAME: &str = env!("CARGO_PKG_NAME");

/// Everything runs on one thread. While one piece of work waits at an `.await`, another can go on.
#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    // A document is parsed in a second copy of this program, which can be killed if it gets stuck.
    if let Some(status) = documents::worker::serve_if_asked() {
        return status;
    }
    let ending = start().await;
    let status = match ending.unwrap_or_else(terminal::show_error) {
        Ending::Done => 0,
        Ending::Failed => exit_status::FAILED,
        Ending::Refused => exit_status::BAD_USAGE,
        Ending::Unfinished => exit_status::OVER_A_LIMIT,
        Ending::NobodyToAsk => exit_status::NOBODY_TO_ASK,
        Ending::Interrupted => exit_status::INTERRUPTED,
    };
    ExitCode::from(status)
}

async fn start() -> Result<Ending> {
    // The flags that were typed, and those that `settings.toml` remembers.
    let (mut args, settings) = startup::read_settings::<Args>()?;
    if args.run.setup {
        startup::set_up(NAME, &args.run.provider, &settings).await?;
        return Ok(Ending::Done);
    }
    if args.mcp.example_server {
        return example_server::serve();
    }
    args.run.needs_model = args.gateway.serve; // with no model, a terminal plays the demo
    // This finds the model, the workspace and the keyboard. For the demo, it finds stand-ins.
    let run = Run::start(NAME, &args.run, settings, include_str!("../demo.json")).await?;
    let terminal = Rc::new(Terminal::new(&run, &args));
    let mut app = App::new(args, &run)?;
    app.start_sandbox(&run, terminal.as_ref()).await?;
    app.start_mcp_servers(&run, terminal.as_ref()).await?;
    let app = Rc::new(app);

    let workspace = run.workspace.clone();
    let conversation = app.open(workspace, app.grants(), terminal.clone()).await?;
    app.check_settings(&conversation)?;
    if app.args.gateway.serve {
        return gateway::serve(app).await; // it opens a conversation of its own for each chat
    }
    terminal.run(conversation, &app.args).await
}
