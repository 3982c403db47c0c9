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

use crate::frontend::Event;
use crate::registry::Registry;
use crate::state::State;
use anyhow::Result;
use futures_util::future::join_all;
use mcp_client::Launcher;
use mcp_client::Watcher;
use server::Server;
use settings::Listed;
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use text::{count, one_line};

/// Side by side, since each may take seconds. The result is in the order of the settings all the
/// same, or the prefix would differ from one run to the next.
pub async fn start(
    listed: &[Listed],
    home: &Path,
    verbose: bool,
    state: &State,
) -> Result<Vec<Rc<Server>>> {
    if listed.is_empty() {
        return Ok(Vec::new());
    }
    let watcher = verbose.then_some(trace::show_message as Watcher);
    let launcher = Launcher::new(state.workspace.root(), home, watcher)?;
    let waiting: Vec<&str> = listed.iter().map(|it| it.entry.name.as_str()).collect();
    let waiting = RefCell::new(waiting);
    let start_one = async |listed: &Listed| {
        let name = &listed.entry.name;
        show_progress(&waiting.borrow(), state);
        let connection = launcher.start(&listed.entry, |text| warn(name, text, state)).await;
        match &connection {
            Ok(connection) => {
                let tools = count(connection.tools.len(), "tool");
                state.frontend.show(Event::Info(&format!("MCP server {name}: {tools}")));
            }
            Err(error) => warn(name, &format!("not started: {error:#}"), state),
        }
        waiting.borrow_mut().retain(|other| other != name);
        show_progress(&waiting.borrow(), state);
        Rc::new(Server {
            name: name.clone(),
            prefix: names::prefix(name),
            read_only: listed.read_only.clone(),
            connection: connection.map(Rc::new),
        })
    };
    Ok(join_all(listed.iter().map(start_one)).await)
}

/// Only this once. If a server changes its list later, our requests stay as they are.
pub fn register(registry: &mut Registry, servers: &[Rc<Server>], state: &State) {
    for server in servers {
        let Ok(connection) = &server.connection else { continue };
        for described in &connection.tools {
            let added = tool::make(described, server, connection).and_then(|it| registry.add(it));
            if let Err(error) = added {
                let name = one_line(&described["name"].to_string(), 80);
                warn(&server.name, &format!("the tool {name} is left out: {error:#}."), state);
            }
        }
        for name in &server.read_only {
            if !connection.tools.iter().any(|tool| tool["name"] == *name) {
                let text = format!("`readOnly` lists `{name}`, but it has no such tool.");
                warn(&server.name, &text, state);
            }
        }
    }
}

fn show_progress(waiting: &[&str], state: &State) {
    let text = format!("starting {}", waiting.join(", "));
    state.frontend.show(Event::Starting(if waiting.is_empty() { None } else { Some(&text) }));
}

fn warn(server: &str, text: &str, state: &State) {
    state.frontend.show(Event::Warning(&format!("MCP server {server}: {text}")));
}
