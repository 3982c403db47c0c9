//! `cargo course trace`. What its page shows in a browser is tested with the evals' pages.

use std::path::Path;
use std::process::Command;
use testkit::has;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../..");

fn write_page(folder: &Path) {
    let mut viewer = Command::new(env!("CARGO_BIN_EXE_viewer"));
    let output = viewer
        .args(["trace", "run.jsonl"])
        .current_dir(folder)
        .env_clear()
        .output()
        .unwrap();
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
}

#[test]
fn a_trace_opens_from_any_folder() {
    let folder = tempfile::tempdir().unwrap();
    let trace = format!("{ROOT}/crates/tools/suites/fixtures/trace-1.jsonl");
    std::fs::copy(trace, folder.path().join("run.jsonl")).unwrap();
    write_page(folder.path());
    has(
        &std::fs::read_to_string(folder.path().join("run.html")).unwrap(),
        "481406683",
    );
}

#[test]
fn a_released_trace_with_subagents_opens_whole() {
    let folder = tempfile::tempdir().unwrap();
    let trace = format!("{ROOT}/crates/tools/suites/fixtures/0ed3951/team.jsonl");
    std::fs::copy(trace, folder.path().join("run.jsonl")).unwrap();
    write_page(folder.path());
    let page = std::fs::read_to_string(folder.path().join("run.html")).unwrap();
    for part in [
        "explorer 1",
        "worker 2",
        "#7 Login is slow",
        "Closed: Typo",
        "完成。",
    ] {
        has(&page, part);
    }
}
