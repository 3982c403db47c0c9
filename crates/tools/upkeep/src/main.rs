//! The commands of those who maintain the course.
//!
//! * `carry`, `patches`: keep the stages and the exercises in step.
//! * `floors`, `imports`, `builds`: keep each crate in shape, and quick to build.
//! * `lessons`, `generated`, `links`: keep the text true to the code.
//! * `translation`: keeps the Chinese true to the English.
//! * `bench`: times the agents.

mod bench;
mod builds;
mod carry;
mod floors;
mod generated;
mod imports;
mod lessons;
mod links;
mod patches;
mod translation;

use anyhow::Result;
use checkout::repo::Repo;
use clap::Parser;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo course")]
enum Command {
    /// Time release builds against an instant provider
    Bench,
    /// Take a stage's uncommitted change into the later stages, the exercises and the lessons
    Carry {
        /// Where the change is [default: the earliest stage that has one]
        stage: Option<String>,
    },
    /// Rewrite the lessons' excerpts, tables and transcripts from the code
    Sync {
        /// Only the pages whose paths have this in them
        page: Option<String>,
    },
    /// Record that these Chinese pages have been brought up to date with the English
    Translated {
        /// From the top of the checkout, e.g. lessons/zh/03-memory.md
        #[arg(required = true)]
        pages: Vec<String>,
    },
    /// Fail if `sync` would change anything, a translation is behind, a link is broken, a patch
    /// does not fit, or an import points up
    Check {
        /// Instead, run the lessons' commands in PowerShell 7, and compare what they print
        #[arg(long)]
        powershell: bool,
    },
}

fn main() -> ExitCode {
    checkout::finish(run(Command::parse()))
}

fn run(command: Command) -> Result<()> {
    let repo = Repo::find()?;
    match command {
        Command::Bench => bench::run(&repo),
        Command::Carry { stage } => carry::run(&repo, stage.as_deref()),
        Command::Sync { page } => lessons::sync(&repo, &page.unwrap_or_default()),
        Command::Translated { pages } => translation::originals::record(&repo, &pages),
        Command::Check { powershell: false } => lessons::check(&repo),
        Command::Check { powershell: true } => lessons::check_in_powershell(&repo),
    }
}
