//! The shell on Linux and macOS.

use anyhow::Result;
use std::path::Path;
use tokio::process::Command;

/// Models write bash, whatever they are told.
pub fn shell_program() -> &'static str {
    if Path::new("/bin/bash").exists() {
        "/bin/bash"
    } else {
        "/bin/sh"
    }
}

/// What the model is told that it has.
pub fn shell_name() -> &'static str {
    shell_program().trim_start_matches("/bin/")
}

pub(crate) fn shell(command: &str) -> Result<Command> {
    let mut shell = Command::new(shell_program());
    shell.args(["-c", "--", command]);
    Ok(shell)
}
