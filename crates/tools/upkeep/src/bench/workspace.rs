//! What the size of a workspace adds to a read, and what confinement and checkpoints add to a command.
//! Each row is a whole step.

use super::probe::{Probe, Reply, answer, middle, tool_call};
use super::{Rows, row};
use anyhow::{Result, ensure};
use checkout::repo;
use serde_json::json;
use std::path::Path;
use std::time::{Duration, Instant};

const LARGE: usize = 20_000;
const READS: usize = 40;
const COMMANDS: usize = 10;
const CONFINED: &[&str] = &["--yes", "--sandbox", "go"];
const UNCONFINED: &[&str] = &["--yes", "--allow=run_command", "go"];

/// One way to do the thing that is timed.
type Side<'a> = &'a dyn Fn() -> Result<Duration>;

pub fn reads(binary: &Path) -> Result<Rows> {
    let read = |n| {
        let path = format!("src/0/file{}.txt", n % 10);
        tool_call(
            "read_file",
            json!({"path": path, "offset": 1 + n / 10, "limit": 1}),
        )
    };
    let replies = Vec::from_iter((0..READS).map(read));
    let large = with_files(binary, LARGE, &replies)?;
    let small = with_files(binary, 10, &replies)?;
    let step = |probe: &Probe| {
        Ok(probe
            .run(&["--max-steps=999", "--max-tool-calls=999", "go"])?
            .per_step())
    };
    let steps = in_turn([&|| step(&large), &|| step(&small)])?;
    Ok(vec![row(
        "read_file among 20,000 files; the floor is among 10",
        &steps,
    )])
}

/// `without_undo` is the last stage that takes no checkpoints.
pub fn commands(binary: &Path, without_undo: &Path) -> Result<Rows> {
    let command = |n| {
        tool_call(
            "run_command",
            json!({"command": format!("echo {n} >> log")}),
        )
    };
    let replies = Vec::from_iter((0..COMMANDS).map(command));
    let small = with_files(binary, 10, &replies)?;
    let large = with_files(binary, LARGE, &replies)?;
    let old = with_files(without_undo, LARGE, &replies)?;

    let first = large.run(UNCONFINED)?;
    let first = first.requests[1].time - first.requests[0].time;
    let mut rows = vec![row("the first checkpoint of 20,000 files", &[first])];
    let steps = in_turn([&|| step(&large, UNCONFINED), &|| step(&old, UNCONFINED)])?;
    rows.push(row(
        "a command's two checkpoints of those; the floor is v08",
        &steps,
    ));

    if let Some(why) = suites::v09::why_no_sandbox() {
        rows.push(vec!["a confined command".into(), format!("skipped: {why}")]);
        return Ok(rows);
    }
    let steps = in_turn([&|| step(&small, CONFINED), &|| step(&small, UNCONFINED)])?;
    rows.push(row(
        "a confined command among 10 files; the floor is unconfined",
        &steps,
    ));
    let steps = in_turn([&|| step(&large, CONFINED), &|| git_status(&large)])?;
    rows.push(row(
        "a confined command among 20,000 files; the floor is git status",
        &steps,
    ));
    Ok(rows)
}

/// A repository whose files have 2 KB each, 20 to a folder.
fn with_files(binary: &Path, count: usize, calls: &[Reply]) -> Result<Probe> {
    let probe = Probe::new(binary, [calls, &[answer()]].concat());
    for n in 0..count {
        probe.scene.write(
            &format!("src/{}/file{n}.txt", n / 20),
            format!("{n:099}\n").repeat(20),
        );
    }
    probe.scene.write(".env", "").write("log", "");
    for step in [
        "init",
        "add src",
        "-c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -m start",
    ] {
        repo::git(&probe.scene.path(""), &Vec::from_iter(step.split(' ')))?;
    }
    Ok(probe)
}

fn step(probe: &Probe, flags: &[&str]) -> Result<Duration> {
    let lines = || probe.scene.read("log").lines().count();
    let before = lines();
    let time = probe.run(flags)?.per_step();
    ensure!(lines() == before + COMMANDS, "a command did not run");
    Ok(time)
}

fn git_status(probe: &Probe) -> Result<Duration> {
    let started = Instant::now();
    repo::git(&probe.scene.path(""), &["status"])?;
    Ok(started.elapsed())
}

/// In turn, because the machine's speed drifts.
fn in_turn(sides: [Side; 2]) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..9 {
        for (side, times) in sides.iter().zip(&mut times) {
            times.push(side()?);
        }
    }
    Ok(times.map(middle))
}
