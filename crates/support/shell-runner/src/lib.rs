//! Runs other programs.
//!
//! * `command`: a shell command, with no terminal, no secrets and a time limit.
//! * `shell`, `shell_on_windows`: which shell runs it.
//! * `background`: one that runs on, and is read from time to time. `activity`: where those run.
//! * [`output`]: the start and the end of what it prints.
//! * `latest`: what it has printed so far, for whoever may have to stop it.
//! * [`processes`]: ending it with all that it has started.

mod activity;
mod background;
mod command;
mod latest;
pub mod output;
pub mod processes;
#[cfg(unix)]
mod shell;
#[cfg(windows)]
#[path = "shell_on_windows.rs"]
mod shell;

pub use activity::Activity;
pub use background::{Background, End, Guard};
pub use command::{NO_OUTPUT, remove_secrets, run, run_prepared};
pub use latest::LatestOutput;
pub use shell::shell_name;
#[cfg(unix)]
pub use shell::shell_program;

/// Whether our shell splits `command` as bash would. cmd has other quotes and escapes, so that it
/// finds a second command in `echo 'a & del b'`.
pub fn is_read_as_by_bash(command: &str) -> bool {
    shell_name() != "cmd" || !command.contains(['\'', '\\', '^', '%'])
}
