//! `cargo course`: the tools around the stages.
//!
//! * `diff`, `carry`: compare stages, and keep them in step.
//! * `lessons`, `links`: keep the text true to the code.

mod carry;
mod diff;
mod lessons;
mod links;
mod repo;

use anyhow::Result;
use clap::Parser;
use repo::Repo;
use std::process::ExitCode;

/// Tools for learners, teachers and maintainers
#[derive(Parser)]
#[command(bin_name = "cargo course")]
enum Command {
    /// Show what one stage adds to another, in reading order
    Diff(diff::Args),
    /// Take a stage's uncommitted change into every later stage
    Carry {
        /// Where the change is [default: the earliest stage that has one]
        stage: Option<String>,
    },
    /// Rewrite the lessons' excerpts, tables and transcripts from the code
    Sync,
    /// Fail if `sync` would change anything, or a link is broken
    Check,
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            common::term::error(&error);
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command) -> Result<()> {
    let repo = Repo::find()?;
    match command {
        Command::Diff(args) => diff::run(&repo, &args),
        Command::Carry { stage } => carry::run(&repo, stage.as_deref()),
        Command::Sync => lessons::sync(&repo),
        Command::Check => lessons::check(&repo),
    }
}
