//! A trace that a released binary wrote, with subagents and calls to an MCP server.

use super::list;
use serde_json::{Value, json};
use testkit::{Scene, lacks};

tests![its_trace_replays];

const TRACE: &str = include_str!("../../fixtures/0ed3951/team.jsonl");

/// Who made each call, and what came of it.
fn calls_in(trace: &str) -> Vec<String> {
    let records = trace.lines().map(|line| line.parse::<Value>().unwrap());
    let calls = records.filter(|record| record["type"] == "tool");
    let describe = |call: Value| format!("{} {} {}", call["child"], call["name"], call["ok"]);
    let mut calls: Vec<String> = calls.map(describe).collect();
    calls.sort();
    calls
}

fn its_trace_replays(scene: Scene) {
    let tracker = json!({"command": "${AGENT_PROGRAM}", "args": ["--example-server"]});
    list(
        scene.write("../then.jsonl", TRACE),
        "../servers.json",
        json!({"tracker": tracker}),
    );
    let scene = scene.without_provider();
    let replay = ["--replay", "../then.jsonl", "--trace", "../now.jsonl"];
    let outcome = scene.run(&[&replay[..], &["--mcp", "../servers.json", "--yes"]].concat());
    let outcome = outcome.answers("Issue 12 is closed. 完成。");
    // Only the wording of a subagent's report is not what it was.
    let shown = outcome.says("Closed: Typo on the front page").stderr;
    lacks(&shown.replace("delegate differs", ""), "differs");
    assert_eq!(scene.read("done.txt"), "12\n");
    assert_eq!(calls_in(TRACE).len(), 6);
    assert_eq!(calls_in(&scene.read("../now.jsonl")), calls_in(TRACE));
}
