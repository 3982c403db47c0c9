//! `/mcp`, which shows the servers' tools, and how many tokens they cost.

use crate::conversation::Conversation;
use crate::mcp::names::is_mcp;
use crate::mcp::on_demand::{LOAD, tokens};
use crate::permissions::why_off;
use crate::response::Response;
use crate::tool::Tool;
use common::ToolSpec;
use std::slice::from_ref;
use text::one_line;

impl Conversation {
    /// Handles `/mcp`. It lists each server with its state, followed by that server's tools.
    pub fn list_servers(&self) -> Response {
        if self.servers.is_empty() {
            return Response::text("There are no MCP servers here. --mcp FILE adds some.");
        }
        let registry = &self.state.registry;
        let mut rows = Vec::new();
        for server in &self.servers {
            let state = match &server.connection {
                Ok(connection) => connection.state(),
                Err(error) => format!("not started: {}", one_line(&format!("{error:#}"), 300)),
            };
            rows.push((server.name.clone(), state));
            let is_its = |tool: &&Tool| tool.spec.name.starts_with(&server.prefix);
            for tool in registry.tools.iter().filter(is_its) {
                rows.push((format!("  {}", tool.spec.name), self.describe_tool(tool)));
            }
        }
        Response {
            text: self.describe_cost(),
            ..Response::table(rows)
        }
    }

    /// Describes the size of a tool's schema, its risk, and why it is switched off if it is.
    fn describe_tool(&self, tool: &Tool) -> String {
        let risk = format!("{:?}", tool.risk).to_lowercase();
        let facts = format!("{} tokens, {risk}", tokens(from_ref(&tool.spec)));
        match why_off(tool, &self.state.grants) {
            Some(why) => format!("{facts}, off: {why}"),
            None => facts,
        }
    }

    /// Says how many tokens the servers' tools add to each request.
    fn describe_cost(&self) -> String {
        let registry = &self.state.registry;
        // `load_tool` and `call_tool` count too, because they are sent in place of the schemas.
        let is_for_servers = |spec: &ToolSpec| {
            let tool = registry.find(&spec.name, &self.state.grants);
            is_mcp(&spec.name) || tool.is_ok_and(|tool| tool.leads_to_others)
        };
        let sent: Vec<ToolSpec> = registry
            .specs(&self.state.grants)
            .into_iter()
            .filter(is_for_servers)
            .collect();
        let cost = tokens(&sent);
        let window = self.state.client.window();
        let mut text =
            format!("Each request pays {cost} tokens for them, of a window of {window}.");
        if sent.iter().any(|spec| spec.name == LOAD) {
            text += " That is for names only: the schemas are loaded on demand.";
        }
        text
    }
}
