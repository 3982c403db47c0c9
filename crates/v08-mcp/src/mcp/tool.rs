//! Makes a tool from a server's JSON. It has no struct of arguments, so they stay a map.

use super::server::Server;
use super::{names, result};
use crate::tool::{Action, Reach, Risk, Tool};
use anyhow::{Context, Result, ensure};
use common::ToolSpec;
use mcp_client::{Connection, plain_schema};
use serde_json::{Map, Value, json};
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
    ensure!(
        json!(spec).to_string().len() <= MAX_OUTPUT_BYTES,
        "its schema is over 16 KiB"
    );

    // We don't look at its `readOnlyHint`. Any server can say that of any tool.
    let risk = if server.read_only.contains(&own_name) {
        Risk::Read
    } else {
        Risk::Write
    };

    let remote = Rc::new(RemoteTool {
        connection: connection.clone(),
        own_name,
        own_schema: described["inputSchema"].clone(),
        spec: spec.clone(),
    });
    let mut tool = Tool::new(&spec.name, risk, move |arguments, _context| {
        prepare(arguments, remote.clone())
    });
    tool.spec = spec;
    Ok(tool.reaching(Reach::Accounts))
}

/// A tool as its server knows it.
struct RemoteTool {
    connection: Rc<Connection>,
    own_name: String,
    own_schema: Value,
    /// What the model is told of it.
    spec: ToolSpec,
}

async fn prepare(arguments: Map<String, Value>, remote: Rc<RemoteTool>) -> Result<Action> {
    let arguments = check(arguments, &remote.spec, &remote.own_schema)?;
    // We can't know what it will do, so all that we can show is what we will send.
    let preview = format!("{arguments:#}");
    let work = async move {
        let result = remote.connection.call(&remote.own_name, arguments).await?;
        result::for_model(&result)
    };
    Ok(Action::new(&preview, work))
}

/// The server checks the arguments properly. We only catch the slips that models often make.
fn check(mut arguments: Map<String, Value>, spec: &ToolSpec, own_schema: &Value) -> Result<Value> {
    let required = spec.parameters["required"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    // A model writes null for "leave it out". But where a server takes null, it may mean "clear it".
    let takes_null = |name: &str| {
        required.contains(&json!(name))
            || own_schema["properties"][name]
                .to_string()
                .contains("\"null\"")
    };
    arguments.retain(|name, value| !value.is_null() || takes_null(name));
    for name in required.iter().filter_map(Value::as_str) {
        let usage = spec.usage();
        ensure!(
            arguments.contains_key(name),
            "not run: `{name}` is missing. Call it as {usage}."
        );
    }
    Ok(arguments.into())
}
