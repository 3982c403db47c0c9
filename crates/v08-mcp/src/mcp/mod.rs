//! A tool can live in another program, a *server*, which tells us at the start what tools it has.
//! The Model Context Protocol is how we ask. `mcp_client` carries the messages.
//!
//! * This file: starting the servers, and adding their tools to ours.
//! * `server`: one of them.
//! * `tool`, `result`: one of its tools as one of ours, and what the model is told of a call.
//! * `names`: what those tools are called.
//! * `settings`: which servers there are, and whose word we take for that.
//! * `on_demand`: what to do when the tools are too many for the window.

pub mod names;
pub mod on_demand;
mod result;
pub mod server;
pub mod settings;
#[cfg(test)]
mod tests;
mod tool;

use crate::frontend::{Event, Frontend};
use crate::registry::Registry;
use crate::tool::Tool;
use anyhow::Result;
use futures_util::future::join_all;
use mcp_client::{Launcher, Watcher};
use server::Server;
use settings::Listed;
use startup::Run;
use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use text::{count, one_line};

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Use the MCP servers in this file too, before those of mcp.json in AGENT_HOME
    #[arg(id = "mcp", long = "mcp", value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// Be no agent, but a small MCP server on stdin and stdout
    #[arg(long, exclusive = true)]
    pub example_server: bool,
}

/// Starts the servers side by side, since each may take seconds. The result is in the order of the
/// settings all the same, or the prefix would differ from one run to the next.
pub async fn start(
    listed: &[Listed],
    run: &Run,
    verbose: bool,
    frontend: &dyn Frontend,
) -> Result<Vec<Rc<Server>>> {
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    let watcher = verbose.then_some(trace::show_message as Watcher);
    let launcher = Launcher::new(run.workspace.root(), &run.home, watcher)?;
    let waiting: Vec<&str> = listed.iter().map(|it| it.entry.name.as_str()).collect();
    let waiting = RefCell::new(waiting);
    let start_one = async |listed: &Listed| {
        let name = &listed.entry.name;
        show_progress(&waiting.borrow(), frontend);
        let connection = launcher
            .start(&listed.entry, |text| warn(name, text, frontend))
            .await;
        match &connection {
            Ok(connection) => {
                let tools = count(connection.tools.len(), "tool");
                frontend.show(Event::Info(&format!("MCP server {name}: {tools}")));
            }
            Err(error) => warn(name, &format!("not started: {error:#}"), frontend),
        }
        waiting.borrow_mut().retain(|other| other != name);
        show_progress(&waiting.borrow(), frontend);
        Rc::new(Server {
            name: name.clone(),
            prefix: names::prefix(name),
            read_only: listed.read_only.clone(),
            connection: connection.map(Rc::new),
        })
    };
    Ok(join_all(listed.iter().map(start_one)).await)
}

/// The servers' tools, as ours. If a server changes its list later, our requests stay as they are.
pub fn tools(servers: &[Rc<Server>], frontend: &dyn Frontend) -> Vec<Tool> {
    let mut registry = Registry::default(); // it refuses a second tool of one name
    for server in servers {
        let Ok(connection) = &server.connection else {
            continue;
        };
        for described in &connection.tools {
            let added = tool::make(described, server, connection).and_then(|it| registry.add(it));
            if let Err(error) = added {
                let name = one_line(&described["name"].to_string(), 80);
                warn(
                    &server.name,
                    &format!("the tool {name} is left out: {error:#}."),
                    frontend,
                );
            }
        }
        for name in &server.read_only {
            if !connection.tools.iter().any(|tool| tool["name"] == *name) {
                let text = format!("`readOnly` lists `{name}`, but it has no such tool.");
                warn(&server.name, &text, frontend);
            }
        }
    }
    registry.tools
}

fn show_progress(waiting: &[&str], frontend: &dyn Frontend) {
    let text = format!("starting {}", waiting.join(", "));
    frontend.show(Event::Starting(if waiting.is_empty() {
        None
    } else {
        Some(&text)
    }));
}

fn warn(server: &str, text: &str, frontend: &dyn Frontend) {
    frontend.show(Event::Warning(&format!("MCP server {server}: {text}")));
}
