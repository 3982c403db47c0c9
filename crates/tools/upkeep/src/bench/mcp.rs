//! What it costs that a tool is in another program. The server is the stage's own example.

use super::probe::{Probe, Reply, answer, median, middle, tool_call};
use super::{Rows, row};
use anyhow::{Context, Result, ensure};
use serde_json::json;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::{Duration, Instant};

const CALLS: u32 = 40;
const FLAGS: [&str; 4] = ["--yes", "--max-steps=999", "--mcp=servers.json", "go"];

/// `without_mcp` is the last stage that knows no servers.
pub fn measure(binary: &Path, without_mcp: &Path) -> Result<Rows> {
    // The numbers differ, or the turn would be stopped for making no progress.
    let close = |n| tool_call("mcp__tracker__close_issue", json!({"number": n}));
    let probe = with_a_server(binary, (0..CALLS).map(close).chain([answer()]).collect());
    let sample = probe.run(&FLAGS)?;
    let last = &sample.requests.last().context("no request was made")?.body;
    ensure!(
        String::from_utf8_lossy(last).contains("Closed: "),
        "no call reached the server"
    );
    let step = median(21, || Ok(probe.run(&FLAGS)?.per_step()))?;
    let floor = median(21, || {
        Ok(probe.replay(&sample)?.per_step() + bare_call(&probe)?)
    })?;

    let probe = with_a_server(binary, vec![answer()]);
    let start = median(21, || Ok(probe.run(&FLAGS)?.to_first_request()))?;
    Ok(vec![
        row("a step with a call over stdio", &[step, floor]),
        row("start, with one server", &[start]),
        row(
            "start with none; the floor is v07",
            &start_in_turn([binary, without_mcp])?,
        ),
    ])
}

fn with_a_server(binary: &Path, replies: Vec<Reply>) -> Probe {
    let probe = Probe::new(binary, replies);
    let tracker = json!({"command": binary, "args": ["--example-server"]});
    probe.scene.write(
        "servers.json",
        json!({"mcpServers": {"tracker": tracker}}).to_string(),
    );
    probe
}

/// The server's own time: a line down a pipe, and a line back.
fn bare_call(probe: &Probe) -> Result<Duration> {
    let mut command = probe.scene.command(&["--example-server"]);
    let mut server = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()?;
    let (mut input, output) = server
        .stdin
        .take()
        .zip(server.stdout.take())
        .context("no pipes")?;
    let mut replies = BufReader::new(output).lines();
    let params = json!({"name": "close_issue", "arguments": {"number": 0}});
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
    let line = format!("{call}\n");
    let time = median(CALLS as usize, || {
        let started = Instant::now();
        input.write_all(line.as_bytes())?;
        replies.next().context("the server has ended")??;
        Ok(started.elapsed())
    });
    drop(input);
    server.wait()?;
    time
}

/// In turn, because the machine's speed drifts by more than these two differ.
fn start_in_turn(binaries: [&Path; 2]) -> Result<[Duration; 2]> {
    let probes = binaries.map(|binary| Probe::new(binary, vec![answer()]));
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..101 {
        for (probe, times) in probes.iter().zip(&mut times) {
            times.push(probe.run(&["hi"])?.to_first_request());
        }
    }
    Ok(times.map(middle))
}
