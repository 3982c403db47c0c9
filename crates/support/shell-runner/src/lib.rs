//! Runs other programs.
//!
//! * `command`: a shell command, with no terminal, no secrets and a time limit.
//! * [`output`]: the start and the end of what it prints.
//! * [`processes`]: ending it with all that it has started.

mod command;
pub mod output;
pub mod processes;

pub use command::{NO_OUTPUT, run, run_prepared, shell_program};
