//! Connections to servers of the Model Context Protocol. The `rmcp` crate speaks the protocol, and
//! this copes with the servers. Tools and results are handed on as the JSON that they came in.
//!
//! * `entry`: a server as a settings file describes it. `formats` reads other clients' files.
//! * `variables`: what `${NAME}` stands for, and what a server inherits.
//! * `launchers`: the programs that must not start in the workspace.
//! * `hiding`: which of its settings are kept from the model.
//! * `connection`: a server that is in use, and is started again from its `recipe` if it dies or hangs.
//! * `link`: one run of it, from the first message to the last.
//! * `process`, `http`: the two ways to reach it. `requests` does the posting for the second.
//! * `tap`: a look at each message on its way. `limits` bounds their size.
//! * `threads`: where they are listened to.
//! * `failure`: what went wrong, in words.
//! * `schema`, `schema_types`: its schemas, in a form that providers accept.

mod connection;
mod entry;
mod failure;
mod formats;
mod hiding;
mod http;
mod launchers;
mod limits;
mod link;
mod process;
mod recipe;
mod requests;
mod schema;
mod schema_types;
mod tap;
#[cfg(test)]
mod tests;
mod threads;
mod variables;

pub use connection::{Connection, Launcher};
pub use entry::Entry;
pub use schema::plain_schema;

pub use recipe::Watcher;

/// The file in which a workspace lists its servers.
pub const WORKSPACE_FILE: &str = ".mcp.json";
