//! Makes one of our tools from a server's description of it. The tool is known only at run time, so
//! it has no struct for its arguments, and they stay a JSON map.

use super::server::Server;
use super::{names, result};
use crate::grants::Reach;
use crate::tool::{Action, Risk, Tool};
use anyhow::{Context, Result, ensure};
use common::ToolSpec;
use mcp_client::{Connection, plain_schema};
use serde_json::{Map, Value, json};
use std::rc::Rc;
use text::{MAX_OUTPUT_BYTES, one_line};

const MAX_DESCRIPTION_CHARS: usize = 2000;

/// Makes a tool that sends its calls to `server`. `described` is one item of the server's answer to
/// `tools/list`. Fails if that item has no name, or no schema that we can use.
pub fn make(described: &Value, server: &Server, connection: &Rc<Connection>) -> Result<Tool> {
    let own_name = described["name"].as_str().filter(|name| !name.is_empty());
    let own_name = own_name.context("it has no name")?.to_owned();
    let description = described["description"].as_str().unwrap_or(&own_name);
    let spec = ToolSpec {
        name: names::of_tool(&server.prefix, &own_name),
        description: one_line(description, MAX_DESCRIPTION_CHARS),
        parameters: Rc::new(plain_schema(&described["inputSchema"])?),
    };
    ensure!(
        json!(spec).to_string().len() <= MAX_OUTPUT_BYTES,
        "its schema is over 16 KiB"
    );

    // We ignore the server's own `readOnlyHint`, because any server can claim that of any tool.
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
    // `Tool::new` has derived a schema from the type of the map. We replace it with the server's.
    tool.spec = spec;
    Ok(tool.reaching(Reach::Accounts))
}

/// What we need in order to call one tool of a server.
struct RemoteTool {
    connection: Rc<Connection>,
    /// The server's name for the tool, without our prefix.
    own_name: String,
    /// The schema as the server sent it, before `plain_schema` simplified it for the model.
    own_schema: Value,
    /// What the model is told of the tool.
    spec: ToolSpec,
}

/// Checks the arguments, and prepares the action that sends the call to the server.
async fn prepare(arguments: Map<String, Value>, remote: Rc<RemoteTool>) -> Result<Action> {
    let arguments = check(arguments, &remote.spec, &remote.own_schema)?;
    // We can't know what the server will do, so the preview shows the arguments that we will send.
    let preview = format!("{arguments:#}");
    let work = async move {
        let result = remote.connection.call(&remote.own_name, arguments).await?;
        result::for_model(&result).await
    };
    Ok(Action::new(&preview, work))
}

/// Removes needless nulls, and fails if a required argument is missing. Models often make these two
/// mistakes. The server does the full check of the arguments.
fn check(mut arguments: Map<String, Value>, spec: &ToolSpec, own_schema: &Value) -> Result<Value> {
    let required = spec.parameters["required"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    // A model often writes null when it means to leave an argument out. But if the server accepts
    // null, it may mean "clear this value". So a null is kept if the argument is required, or if
    // its schema mentions the type `"null"`.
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
