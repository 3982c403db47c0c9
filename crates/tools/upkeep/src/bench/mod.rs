//! The agent's own cost: release builds against a provider that answers at once.
//! lessons/reference/performance.md explains each row.

mod documents;
mod gateway;
mod mcp;
mod probe;
mod store;
mod team;
mod workspace;

use anyhow::{Context, Result};
use checkout::repo::{self, Repo, Stage};
use probe::{Probe, answer, median, tool_call};
use serde_json::json;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

const LARGE_BYTES: usize = 200_000_000;

pub fn run(repo: &Repo) -> Result<()> {
    let last = &repo.stages.last().context("there are no stages")?.name;
    let mut stages = Vec::new();
    for name in ["v01", "v05", last, "v07", "v08"] {
        stages.push(repo.stage(name)?.clone());
    }
    // The first three are measured. The others show what the stage after them adds.
    let binaries = repo.build(&stages, "release")?;
    let without_mcp = &binaries[3];
    let without_checkpoints = &binaries[4];
    for (Stage { name, level, .. }, binary) in stages.iter().zip(&binaries).take(3) {
        let mut rows = [
            start(binary)?,
            steps(binary)?,
            protocols(binary)?,
            memory(binary)?,
        ]
        .concat();
        if *level > 1 {
            rows.extend([skills(binary)?, streams(binary)?].concat());
        }
        if name == last {
            rows.extend(store::measure(binary)?);
            rows.extend(documents::measure(binary)?);
            rows.extend(gateway::measure(binary)?);
            rows.extend(team::measure(binary)?);
            rows.extend(mcp::measure(binary, without_mcp)?);
            rows.extend(workspace::reads(binary)?);
            rows.extend(workspace::commands(binary, without_checkpoints)?);
        }
        let header = [name, "agent", "floor"].map(String::from).to_vec();
        repo::print(&(repo::table([header].into_iter().chain(rows)) + " "));
    }
    Ok(())
}

type Rows = Vec<Vec<String>>;

fn row(name: &str, times: &[Duration]) -> Vec<String> {
    let times = times
        .iter()
        .map(|time| format!("{:.2} ms", time.as_secs_f64() * 1000.0));
    [name.to_owned()].into_iter().chain(times).collect()
}

fn start(binary: &Path) -> Result<Rows> {
    let probe = Probe::new(binary, vec![answer()]);
    let agent = median(21, || Ok(probe.run(&["hi"])?.to_first_request()))?;
    let run = probe.run(&["hi"])?;
    let floor = median(21, || Ok(probe.replay(&run)?.to_first_request()))?;
    let size = vec![
        "first request".into(),
        format!("{} bytes", run.requests[0].body.len()),
    ];
    Ok(vec![row("start to first request", &[agent, floor]), size])
}

fn steps(binary: &Path) -> Result<Rows> {
    let mut rows = Vec::new();
    for count in [40, 400] {
        let sums = (0..count).map(|n| tool_call("calc", json!({"expression": format!("{n}+1")})));
        let probe = Probe::new(binary, sums.chain([answer()]).collect());
        let run = || probe.run(&["--max-steps=999", "--max-tool-calls=999", "go"]);
        let agent = median(9, || Ok(run()?.per_step()))?;
        let sample = run()?;
        let floor = median(9, || Ok(probe.replay(&sample)?.per_step()))?;
        rows.push(row(
            &format!("a step, in a turn of {count}"),
            &[agent, floor],
        ));
    }
    Ok(rows)
}

/// The protocols take turns, so that a change in the machine's speed affects them all alike.
fn protocols(binary: &Path) -> Result<Rows> {
    let apis = ["chat", "messages", "responses"];
    let mut rows = Vec::new();
    for count in [40, 400] {
        let probes = apis.map(|api| Probe::new(binary, probe::turn_of_sums(api, count)));
        let mut times = apis.map(|_| Vec::new());
        for _ in 0..9 {
            for (at, api) in apis.into_iter().enumerate() {
                let args = [
                    "--api",
                    api,
                    "--max-steps=999",
                    "--max-tool-calls=999",
                    "go",
                ];
                times[at].push(probes[at].run(&args)?.per_step());
            }
        }
        for (api, mut times) in apis.into_iter().zip(times) {
            times.sort();
            rows.push(row(
                &format!("a step over {api}, of {count}"),
                &[times[times.len() / 2]],
            ));
        }
    }
    Ok(rows)
}

fn memory(binary: &Path) -> Result<Rows> {
    let cases = [
        ("one step", tool_call("calc", json!({"expression": "1+1"}))),
        (
            "reading to the end of 200 MB",
            tool_call(
                "read_file",
                json!({"path": "large", "offset": LARGE_BYTES / 100}),
            ),
        ),
        (
            "200 MB of command output",
            tool_call("run_command", json!({"command": "cat large"})),
        ),
    ];
    let scratch = tempfile::tempdir()?;
    let mut file = std::io::BufWriter::new(std::fs::File::create(scratch.path().join("large"))?);
    (0..LARGE_BYTES / 100).try_for_each(|line| writeln!(file, "{line:099}"))?;
    file.flush()?;
    let args = [
        "-y",
        "--allow=run_command",
        "-C",
        &scratch.path().to_string_lossy(),
        "go",
    ];
    let mut rows = Vec::new();
    for (name, call) in cases {
        let peak = Probe::new(binary, vec![call, answer()])
            .run(&args)?
            .peak_kib();
        let peak = peak.map_or("Linux only".into(), |kib| {
            format!("{:.1} MiB", kib as f64 / 1024.0)
        });
        rows.push(vec![format!("peak memory, {name}"), peak]);
    }
    Ok(rows)
}

fn skills(binary: &Path) -> Result<Rows> {
    let probe = Probe::new(binary, vec![answer()]);
    for n in 0..200 {
        let text = format!(
            "---\ndescription: {}\n---\n{}",
            "word ".repeat(25),
            "A rule.\n".repeat(600)
        );
        probe
            .scene
            .write(&format!(".agents/skills/s{n}/SKILL.md"), text);
    }
    Ok(vec![row(
        "start, with 200 skills",
        &[median(21, || Ok(probe.run(&["hi"])?.to_first_request()))?],
    )])
}

fn streams(binary: &Path) -> Result<Rows> {
    let mut rows = vec![row(
        "a token, from socket to output",
        &[median(21, || probe::token_latency(binary))?],
    )];
    for count in [100_000, 1_000_000] {
        let probe = Probe::new(binary, vec![probe::long_answer(count)]);
        let agent = median(3, || Ok(probe.run(&["hi"])?.after_last_request()))?;
        let sample = probe.run(&["hi"])?;
        let floor = median(3, || Ok(probe.replay(&sample)?.after_last_request()))?;
        rows.push(row(&format!("a reply of {count} deltas"), &[agent, floor]));
    }
    Ok(rows)
}
