//! What confinement and checkpoints add to a command. Each row is a whole step, and its floor is the
//! same step without the one thing.

use super::probe::{Probe, answer, middle, tool_call};
use super::{Rows, row};
use anyhow::{Result, ensure};
use serde_json::json;
use std::path::Path;
use std::time::Duration;

const COMMANDS: usize = 10;
const CONFINED: &[&str] = &["--yes", "--sandbox", "go"];
const UNCONFINED: &[&str] = &["--yes", "--allow=run_command", "go"];

/// `without_undo` is the last stage that takes no checkpoints.
pub fn measure(binary: &Path, without_undo: &Path) -> Result<Rows> {
    let mut rows = Vec::new();
    let probes =
        [with_files(binary, 10), with_files(binary, 10_000), with_files(without_undo, 10_000)];
    let [small, large, old] = &probes;
    let first = large.run(UNCONFINED)?;
    rows.push(row(
        "the first checkpoint of 10,000 files",
        &[first.requests[1].time - first.requests[0].time],
    ));
    let steps = in_turn([(large, UNCONFINED), (old, UNCONFINED)])?;
    rows.push(row("a command's two checkpoints of those; the floor is v08", &steps));

    if let Some(why) = suites::v09::why_no_sandbox() {
        rows.push(vec!["a confined command".into(), format!("skipped: {why}")]);
        return Ok(rows);
    }
    for (probe, files) in [(small, "10"), (large, "10,000")] {
        let steps = in_turn([(probe, CONFINED), (probe, UNCONFINED)])?;
        rows.push(row(
            &format!("a confined command among {files} files; the floor is unconfined"),
            &steps,
        ));
    }
    Ok(rows)
}

/// A repository whose files have 2 KB each, 20 to a folder. Each command changes one file.
fn with_files(binary: &Path, count: usize) -> Probe {
    let command = |n| tool_call("run_command", json!({"command": format!("echo {n} >> log")}));
    let probe = Probe::new(binary, (0..COMMANDS).map(command).chain([answer()]).collect());
    for n in 0..count {
        probe.scene.write(&format!("src/{}/file{n}.txt", n / 20), format!("{n:099}\n").repeat(20));
    }
    probe.scene.write(".git/config", "").write(".env", "").write("log", "");
    probe
}

/// In turn, because the machine's speed drifts.
fn in_turn(sides: [(&Probe, &[&str]); 2]) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..9 {
        for ((probe, flags), times) in sides.iter().zip(&mut times) {
            let before = probe.scene.read("log").lines().count();
            times.push(probe.run(flags)?.per_step());
            ensure!(
                probe.scene.read("log").lines().count() == before + COMMANDS,
                "a command did not run"
            );
        }
    }
    Ok(times.map(middle))
}
