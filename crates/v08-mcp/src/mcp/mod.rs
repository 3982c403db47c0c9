//! A tool can be provided by another program, called a *server*. We talk to servers with the Model
//! Context Protocol (MCP), and ask each one at the start which tools it has. The crate `mcp_client`
//! sends and receives the messages.
//!
//! * This file starts the servers, and makes our tools from theirs.
//! * `server` describes one server.
//! * `tool` wraps one tool of a server, and `result` turns a call's result into text for the model.
//! * `names` gives those tools their names.
//! * `settings` finds out which servers there are, and which of them need the user's agreement.
//! * `on_demand` handles the case in which the tools' schemas are too large for the context window.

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

/// Starts all the servers at the same time, since each may take seconds. A server that fails to
/// start is returned too, with its error.
///
/// The result keeps the order of the settings. Otherwise the start of each request would differ
/// from one run to the next, and the provider could not use its cache.
pub async fn start(
    listed: &[Listed],
    run: &Run,
    verbose: bool,
    frontend: &dyn Frontend,
) -> Result<Vec<Rc<Server>>> {
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    // If `verbose` is set, every message to or from a server is shown.
    let watcher = verbose.then_some(trace::show_message as Watcher);
    let launcher = Launcher::new(run.workspace.root(), &run.home, watcher)?;
    // These are the servers that are still starting. All the futures below change this list, so it
    // is in a `RefCell`.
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
    // `join_all` is like Python's `asyncio.gather`: it returns the results in the order given.
    Ok(join_all(listed.iter().map(start_one)).await)
}

/// Makes one of our tools from each tool that the servers have listed. A tool that can't be used is
/// left out with a warning. If a server changes its list later, our list stays the same.
pub fn tools(servers: &[Rc<Server>], frontend: &dyn Frontend) -> Vec<Tool> {
    // We collect the tools in a registry because it refuses a second tool with the same name.
    let mut registry = Registry::default();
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

/// Shows which servers are still starting, or ends that display if there are none.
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
