//! Until now, every tool was a struct that we had written. This makes one from a server's JSON.

use super::server::Server;
use super::{names, result};
use crate::registry::{Action, Prepare, Risk, Tool};
use anyhow::{Context, Result, ensure};
use common::{ToolCall, ToolSpec};
use mcp_client::{Connection, plain_schema};
use serde_json::{Value, json};
use std::rc::Rc;
use text::{MAX_OUTPUT_BYTES, one_line};

const MAX_DESCRIPTION_CHARS: usize = 2000;

/// `described` is one item of the server's answer to `tools/list`.
pub fn make(described: &Value, server: &Server, connection: &Rc<Connection>) -> Result<Tool> {
    let own_name = described["name"].as_str().filter(|name| !name.is_empty());
    let own_name = own_name.context("it has no name")?.to_owned();
    let description = described["description"].as_str().unwrap_or(&own_name);
    let spec = ToolSpec {
        name: names::of_tool(&server.prefix, &own_name),
        description: one_line(description, MAX_DESCRIPTION_CHARS),
        parameters: plain_schema(&described["inputSchema"])?,
    };
    ensure!(json!(spec).to_string().len() <= MAX_OUTPUT_BYTES, "its schema is over 16 KiB");

    // We don't look at its `readOnlyHint`. Any server can say that of any tool.
    let risk = if server.read_only.contains(&own_name) { Risk::Read } else { Risk::Write };

    let (connection, own_schema) = (connection.clone(), described["inputSchema"].clone());
    let prepare: Rc<Prepare> = Rc::new(move |spec, call, _| {
        let arguments = arguments(spec, &own_schema, call);
        let action = arguments.map(|it| action_for(it, connection.clone(), own_name.clone()));
        Box::pin(async { action })
    });
    Ok(Tool { spec, risk, is_advertised: true, phase: None, leads_to_others: false, prepare })
}

fn action_for(arguments: Value, connection: Rc<Connection>, own_name: String) -> Action {
    // We can't know what it will do, so all that we can show is what we will send.
    Action::new(&format!("{arguments:#}"), async move |_| {
        result::for_model(&connection.call(&own_name, arguments).await?)
    })
}

/// The server checks them properly. We only catch the slips that models often make.
fn arguments(spec: &ToolSpec, own_schema: &Value, call: &ToolCall) -> Result<Value> {
    spec.check_unknown(call, false)?; // a server may pass over a misspelt `dry_run` in silence
    let mut arguments: serde_json::Map<String, Value> = spec.arguments(call)?;
    let required = spec.parameters["required"].as_array().cloned().unwrap_or_default();
    // A model writes null for "leave it out". But where a server takes null, it may mean "clear it".
    let takes_null = |name: &str| {
        required.contains(&json!(name))
            || own_schema["properties"][name].to_string().contains("\"null\"")
    };
    arguments.retain(|name, value| !value.is_null() || takes_null(name));
    for name in required.iter().filter_map(Value::as_str) {
        let usage = spec.usage();
        ensure!(arguments.contains_key(name), "not run: `{name}` is missing. Call it as {usage}.");
    }
    Ok(arguments.into())
}
