//! A server that we have tried to start. All conversations share it.

use anyhow::Result;
use mcp_client::Connection;
use std::rc::Rc;

/// One server from the settings, whether or not it has started.
pub struct Server {
    /// The server's name in the settings.
    pub name: String,
    /// The text with which our names for its tools begin, such as `mcp__git__`.
    pub prefix: String,
    /// The tools that the user has listed as `readOnly`. They run with no question.
    pub read_only: Vec<String>,
    /// The connection, or the reason why the server did not start. Each of the server's tools holds
    /// this `Rc` too. When the last holder is dropped, the server ends.
    pub connection: Result<Rc<Connection>>,
}
