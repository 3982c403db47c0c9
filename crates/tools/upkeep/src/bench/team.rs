//! What subagents cost, and what running them side by side saves.

use super::probe::{self, Probe, answer, median, tool_call};
use super::{Rows, row};
use anyhow::{Result, ensure};
use serde_json::{Value, json};
use std::path::Path;
use std::time::{Duration, Instant};
use testkit::{Response, Server};

const SUBAGENTS: usize = 4;
const WAIT: Duration = Duration::from_secs(1);
const TASK: &str = "Wait for the model";

pub fn measure(binary: &Path) -> Result<Rows> {
    let probe = Probe::new(
        binary,
        vec![tool_call("delegate", task()), answer(), answer()],
    );
    let start = median(21, || {
        let requests = probe.run(&["go"])?.requests;
        Ok(requests[1].time - requests[0].time)
    })?;
    Ok(vec![
        row("starting a subagent", &[start]),
        row(
            &format!("{SUBAGENTS} subagents that wait 1 s"),
            &[median(5, || waiting(binary, SUBAGENTS))?],
        ),
        row(
            "the same, one at a time",
            &[median(3, || waiting(binary, 1))?],
        ),
    ])
}

fn task() -> Value {
    json!({"agent": "explorer", "task": TASK})
}

/// From the start of the process to its end.
fn waiting(binary: &Path, at_once: usize) -> Result<Duration> {
    let provider = Server::start(|request| {
        let [_, stream] = reply_to(&serde_json::from_slice(&request.body).unwrap_or_default());
        Response::new(200, "text/event-stream", stream)
    });
    let scene = probe::scene(binary, &provider);
    let mut agent = scene.command(&["--max-agents", &at_once.to_string(), "go"]);
    let started = Instant::now();
    let output = agent.output()?;
    let time = started.elapsed();
    let reports = String::from_utf8_lossy(&output.stderr)
        .matches("\n  ✓ ")
        .count();
    ensure!(
        output.status.success() && reports == SUBAGENTS,
        "only {reports} subagents answered"
    );
    Ok(time)
}

fn reply_to(request: &Value) -> probe::Reply {
    let messages = &request["messages"];
    if messages[1]["content"] == TASK {
        std::thread::sleep(WAIT);
    } else if messages[2].is_null() {
        let function = json!({"name": "delegate", "arguments": task().to_string()});
        let call = |at| json!({"index": at, "id": format!("c{at}"), "function": function});
        return probe::reply(json!({"tool_calls": Value::from_iter((0..SUBAGENTS).map(call))}));
    }
    answer()
}
