//! Git Bash takes an argument that begins with a slash for a path. It gives us `/undo` as
//! `C:/Program Files/Git/undo`, which would go to the model as a task.

use anyhow::{Result, bail};
use std::path::Path;

/// Git is installed no deeper in a drive than this.
const MAX_DEPTH: usize = 12;

pub fn has_started_us() -> bool {
    cfg!(windows) && std::env::var_os("MSYSTEM").is_some()
}

/// We don't turn such a task back, since the rest of its text may have been changed too.
pub fn refuse_if_rewritten(task: &str) -> Result<()> {
    if !has_started_us() {
        return Ok(());
    }
    let line = task.lines().next().unwrap_or_default();
    for (at, _) in line.match_indices('/').take(MAX_DEPTH) {
        let (folder, typed) = line.split_at(at);
        let is_on_a_drive = folder.get(1..2) == Some(":");
        if is_on_a_drive && Path::new(folder).join("usr/bin/bash.exe").is_file() {
            let word = typed.split(' ').next().unwrap_or(typed);
            bail!(
                "Git Bash has turned `{word}` into a path. Put MSYS2_ARG_CONV_EXCL={word} before \
                 the command, or use PowerShell"
            );
        }
    }
    Ok(())
}
