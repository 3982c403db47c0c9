pub mod attempts;
mod chromium;
mod closed;
mod confined;
#[cfg(windows)]
mod on_windows;
mod rules;
mod settings;
mod signals;
mod terminal;
mod undo;
mod undo_background;
mod undo_reach;
mod undo_redo;
mod undo_together;

use serde_json::{Value, json};
use std::process::Command;
use testkit::{Step, call};

pub const SUITE: &[&[crate::list::Test]] = &[
    confined::walls::TESTS,
    confined::sight::TESTS,
    confined::guards::TESTS,
    confined::questions::TESTS,
    confined::readers::TESTS,
    confined::hosts::TESTS,
    confined::work::TESTS,
    confined::rules::TESTS,
    confined::background::TESTS,
    confined::commits::TESTS,
    rules::TESTS,
    undo_background::TESTS,
    closed::TESTS,
    undo::TESTS,
    undo_reach::TESTS,
    undo_redo::TESTS,
    undo_together::TESTS,
    signals::TESTS,
    #[cfg(windows)]
    on_windows::TESTS,
    settings::TESTS,
    terminal::TESTS,
    chromium::TESTS,
];

const UNCONFINED: [&str; 3] = ["--yes", "--allow", "run_command"];

/// It asks bubblewrap and not the agent, so that a broken agent can't excuse itself from the tests.
pub fn why_no_sandbox() -> Option<String> {
    if !cfg!(target_os = "linux") {
        return Some("they are written for Linux.".into());
    }
    let trial = [
        "--unshare-all",
        "--ro-bind",
        "/",
        "/",
        "--proc",
        "/proc",
        "--dev",
        "/dev",
        "true",
    ];
    match Command::new("bwrap").args(trial).output() {
        Ok(ran) if ran.status.success() => None,
        Ok(ran) => Some(String::from_utf8_lossy(&ran.stderr).trim().into()),
        Err(error) => Some(format!("bwrap can't be run: {error}. Install bubblewrap.")),
    }
}

fn command(text: &str) -> (&'static str, Value) {
    ("run_command", json!({"command": text}))
}

fn run(text: &str) -> Step {
    call("run_command", command(text).1)
}

fn write(path: &str, content: &str) -> Step {
    call(
        "write_file",
        json!({"path": path, "content": content, "create_dirs": true}),
    )
}
