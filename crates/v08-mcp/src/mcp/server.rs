//! A server that we have tried to start. All conversations share it.

use anyhow::Result;
use mcp_client::Connection;
use std::rc::Rc;

pub struct Server {
    /// As the settings call it.
    pub name: String,
    /// How the names of its tools begin.
    pub prefix: String,
    /// The tools that the user knows to change nothing.
    pub read_only: Vec<String>,
    /// Each of its tools holds this too. When the last holder is dropped, the server ends.
    pub connection: Result<Rc<Connection>>,
}
