mod calls;
mod context;
mod failures;
mod http;
mod listing;
mod official;
#[cfg(windows)]
mod on_windows;
mod other_clients;
mod reach;
mod released;
mod settings;
mod signals;
mod terminal;

use serde_json::{Value, json};
use testkit::Scene;
use testkit::mcp::{FakeMcp, OLD, tool};

pub const SUITE: &[&[crate::list::Test]] = &[
    calls::TESTS,
    listing::TESTS,
    settings::TESTS,
    other_clients::TESTS,
    reach::TESTS,
    context::TESTS,
    failures::TESTS,
    http::TESTS,
    signals::TESTS,
    #[cfg(windows)]
    on_windows::TESTS,
    terminal::TESTS,
    released::TESTS,
    official::TESTS,
];

const OWN: &str = "../home/mcp.json";
const ECHO: &str = "mcp__s__echo";

fn list(scene: &Scene, file: &str, servers: Value) {
    scene.write(file, json!({"mcpServers": servers}).to_string());
}

/// A server called `s`, in the user's own settings.
fn serving(scene: &Scene, tools: impl IntoIterator<Item = Value>) -> FakeMcp {
    let server = FakeMcp::start(OLD, tools);
    list(scene, OWN, json!({"s": server.by_stdio()}));
    server
}

fn echo_server() -> FakeMcp {
    FakeMcp::start(OLD, [tool("echo")])
}

fn with(mut entry: Value, field: &str, value: Value) -> Value {
    entry[field] = value;
    entry
}

/// An entry that runs a shell script, in which `"$@"` is the server.
fn behind_sh(script: &str, server: &FakeMcp) -> Value {
    let entry = server.by_stdio();
    let args = json!([
        "-c",
        script,
        "sh",
        entry["command"],
        entry["args"][0],
        entry["args"][1]
    ]);
    json!({"command": "sh", "args": args})
}

/// The servers' tools in the last request.
fn offered(scene: &Scene) -> Vec<String> {
    let sent = scene.provider.last();
    sent.tools()
        .into_iter()
        .filter(|name| name.starts_with("mcp__"))
        .map(String::from)
        .collect()
}

/// The screen of `/mcp`, and of the start before it.
fn report(scene: &Scene, args: &[&str]) -> String {
    let outcome = scene.run(&[args, &["/mcp"]].concat()).exits(0);
    outcome.stderr + &outcome.stdout
}
