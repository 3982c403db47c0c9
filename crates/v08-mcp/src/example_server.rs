//! A complete MCP server: an issue tracker with two tools. It is part of the agent's program file
//! only so that you don't have to install a server. The agent starts it as a separate process, as
//! it would any other server.

use crate::ending::Ending;
use anyhow::Result;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::io::{self, Write};

/// The open issues' titles, by number.
type Issues = BTreeMap<u64, &'static str>;

/// Answers requests until stdin is closed. Each line of stdin and of stdout is one message in the
/// JSON-RPC format.
pub fn serve() -> Result<Ending> {
    let mut issues = Issues::from([(7, "Login is slow"), (12, "Typo on the front page")]);
    for line in io::stdin().lines() {
        let Ok(message) = line?.parse::<Value>() else {
            // This goes to stderr, because stdout must carry nothing but messages.
            eprintln!("That line is not JSON.");
            continue;
        };
        // A message with no id is a notification, and gets no reply.
        let Some(id) = message.get("id") else {
            continue;
        };
        let mut reply = json!({"jsonrpc": "2.0", "id": id});
        match answer(&message["method"], &message["params"], &mut issues) {
            Some(result) => reply["result"] = result,
            // JSON-RPC defines this code for an unknown method.
            None => reply["error"] = json!({"code": -32601, "message": "Method not found"}),
        }
        writeln!(io::stdout(), "{reply}")?;
    }
    Ok(Ending::Done)
}

/// Returns the result of one request, or `None` if we don't know its method.
fn answer(method: &Value, params: &Value, issues: &mut Issues) -> Option<Value> {
    match method.as_str()? {
        "initialize" => Some(json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "tracker", "version": "1"},
        })),
        "ping" => Some(json!({})),
        "tools/list" => Some(json!({"tools": [
            {
                "name": "list_issues",
                "description": "List the open issues.",
                "inputSchema": {"type": "object", "properties": {}},
            },
            {
                "name": "close_issue",
                "description": "Close an issue.",
                "inputSchema": {
                    "type": "object",
                    "properties": {"number": {"type": "integer"}},
                    "required": ["number"],
                },
            },
        ]})),
        "tools/call" => {
            let outcome = call(&params["name"], &params["arguments"], issues);
            // Both variants hold a `String`, so one pattern can take the text from either. A tool's
            // failure is sent as a normal result with `isError` set, so that the model can read it.
            let (Ok(text) | Err(text)) = &outcome;
            Some(json!({"content": [{"type": "text", "text": text}], "isError": outcome.is_err()}))
        }
        _ => None,
    }
}

/// Runs one of the two tools. Both the result and the error are text for the model.
fn call(tool: &Value, arguments: &Value, issues: &mut Issues) -> Result<String, String> {
    if tool == "list_issues" {
        Ok(issues
            .iter()
            .map(|(number, title)| format!("#{number} {title}\n"))
            .collect())
    } else if tool == "close_issue" {
        let title = arguments["number"]
            .as_u64()
            .and_then(|number| issues.remove(&number));
        title
            .map(|title| format!("Closed: {title}"))
            .ok_or("No open issue has that number.".into())
    } else {
        Err(format!("There is no tool {tool}."))
    }
}
