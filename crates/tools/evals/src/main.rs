//! `cargo course eval` and `compare`: measure an agent.
//!
//! * `eval`: a whole suite. `attempt` is one run of one `task`, and `check` judges it.
//! * `files`, `hidden_tests`: a task's project, and the command that judges a change to it.
//! * `cause`: why an attempt failed.
//! * `results`: counting, storing and comparing them.

mod attempt;
mod cause;
mod check;
mod document;
mod eval;
mod files;
mod hidden_tests;
mod results;
mod task;

use anyhow::Result;
use checkout::repo::Repo;
use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo course")]
enum Command {
    /// Run an agent on a suite of tasks and count how many it gets right
    Eval(Box<eval::Args>),
    /// Put the results of two evals side by side
    Compare { first: PathBuf, second: PathBuf },
}

fn main() -> ExitCode {
    checkout::finish(run(Command::parse()))
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Eval(args) => eval::run(&Repo::find()?, &args),
        Command::Compare { first, second } => results::compare(&first, &second),
    }
}
