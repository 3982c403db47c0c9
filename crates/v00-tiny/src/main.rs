//! A whole agent: ask the model, run the tools it calls, give it the results, repeat.

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::{env, fs, time::Duration};

const MAX_STEPS: usize = 10;
const NO_MODEL: &str = "set AGENT_BASE_URL and AGENT_MODEL. If you have no model, run \
    `cargo course model` in another terminal: it is a practice server, and it shows what to set";

fn main() -> Result<()> {
    let words: Vec<_> = env::args_os().collect();
    ensure!(words.len() == 2, "give one task, in quotes, and {NO_MODEL}");
    let mut messages = vec![json!({"role": "user", "content": words[1].to_string_lossy()})];
    for _ in 0..MAX_STEPS {
        let reply = ask(&messages)?;
        messages.push(reply.clone());
        let calls = reply["tool_calls"].as_array().cloned().unwrap_or_default();
        if calls.is_empty() {
            let answer = reply["content"]
                .as_str()
                .context("the reply has no text; try again")?;
            println!("{}", printable(answer));
            return Ok(());
        }
        for call in calls {
            let name = call["function"]["name"].as_str().unwrap_or_default();
            let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
            // An error is a result too: the model reads it, and can try something else.
            let result = act(name, arguments).unwrap_or_else(|error| format!("Error: {error}"));
            eprintln!(
                "{}",
                printable(&format!("{name} {arguments} -> {:.80}", result.trim()))
            );
            messages.push(json!({"role": "tool", "tool_call_id": call["id"], "content": result}));
        }
    }
    bail!("no answer after {MAX_STEPS} steps; try a smaller task")
}

/// Sends the whole conversation, because the server remembers nothing. Returns the next message.
fn ask(messages: &[Value]) -> Result<Value> {
    let base_url = env::var("AGENT_BASE_URL").ok().context(NO_MODEL)?;
    let model = env::var("AGENT_MODEL").ok().context(NO_MODEL)?;
    let url = format!("{}/chat/completions", base_url.trim().trim_end_matches('/'));
    let body = json!({"model": model.trim(), "messages": messages, "tools": tools()});

    let client = reqwest::blocking::Client::builder()
        .timeout(Duration::from_secs(600))
        .build()?;
    let mut request = client.post(url).json(&body);
    if let Ok(key) = env::var("AGENT_API_KEY") {
        request = request.bearer_auth(key.trim());
    }
    let response = request
        .send()
        .context("no reply; is a server running at AGENT_BASE_URL?")?;
    let status = response.status();
    let text = response.text()?;
    let reply: Value = serde_json::from_str(&text).unwrap_or_default();
    let message = &reply["choices"][0]["message"];
    ensure!(
        message.is_object(),
        "the server said {status}: {:.500}",
        printable(&text)
    );
    Ok(message.clone())
}

/// All that the model knows of our tools. Each `parameters` is a JSON Schema.
fn tools() -> Value {
    json!([
        {"type": "function", "function": {
            "name": "add",
            "description": "Add two numbers. Use it for any sum.",
            "parameters": {"type": "object", "required": ["a", "b"],
                "properties": {"a": {"type": "number"}, "b": {"type": "number"}}}}},
        {"type": "function", "function": {
            "name": "read_file",
            "description": "Read a text file in the current folder.",
            "parameters": {"type": "object", "required": ["path"],
                "properties": {"path": {"type": "string"}}}}}
    ])
}

/// Runs one call. The model wrote both the name and the arguments, so either can be wrong.
fn act(name: &str, arguments: &str) -> Result<String> {
    let arguments: Value = serde_json::from_str(arguments).context("the arguments are not JSON")?;
    match name {
        "add" => {
            let a = arguments["a"].as_f64().context("`a` must be a number")?;
            let b = arguments["b"].as_f64().context("`b` must be a number")?;
            Ok((a + b).to_string())
        }
        "read_file" => {
            let path = arguments["path"]
                .as_str()
                .context("`path` must be a string")?;
            // No other folder, no link that leads to one, and no hidden file such as `.env`.
            let is_plain_name = !path.starts_with('.') && !path.contains(['/', '\\', ':', '~']);
            ensure!(
                is_plain_name,
                "give only a file's name; hidden files can't be read"
            );
            ensure!(
                fs::symlink_metadata(path)?.is_file(),
                "{path} is not an ordinary file"
            );
            Ok(fs::read_to_string(path)?)
        }
        _ => bail!("there is no tool `{name}`; use add or read_file"),
    }
}

/// A terminal obeys control characters, and this text is not ours.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "")
}
