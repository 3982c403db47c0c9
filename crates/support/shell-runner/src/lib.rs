//! Runs other programs.
//!
//! * `command`: a shell command, with no terminal, no secrets and a time limit.
//! * [`output`]: the start and the end of what it prints.
//! * `latest`: what it has printed so far, for whoever may have to stop it.
//! * [`processes`]: ending it with all that it has started.

mod command;
mod latest;
pub mod output;
pub mod processes;

pub use command::{NO_OUTPUT, run, run_prepared, shell_program};
pub use latest::LatestOutput;
