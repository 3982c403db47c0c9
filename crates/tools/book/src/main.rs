//! `cargo course book` and `diff`: the course, for reading. Neither builds an agent.

mod book;
mod diff;

use anyhow::Result;
use checkout::repo::Repo;
use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo course")]
enum Command {
    /// Build the lessons into a site, in English and Chinese, in dist/book
    Book(book::Args),
    /// Show what one stage adds to another, in the parts of its lesson
    Diff(diff::Args),
}

fn main() -> ExitCode {
    checkout::finish(run(Command::parse()))
}

fn run(command: Command) -> Result<()> {
    let repo = Repo::find()?;
    match command {
        Command::Book(args) => book::run(&repo, &args),
        Command::Diff(args) => diff::run(&repo, &args),
    }
}
