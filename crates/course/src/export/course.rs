//! `cargo course trace FILE`: the one tool of the course that is of use without its lessons.

#[expect(dead_code, reason = "the course's evals have a page too")]
mod page;

use clap::Parser;
use std::path::PathBuf;

#[derive(Parser)]
#[command(bin_name = "cargo course")]
enum Command {
    /// Write a page that shows a trace, beside the trace
    Trace { file: PathBuf },
}

fn main() -> anyhow::Result<()> {
    let Command::Trace { file } = Command::parse();
    println!("{}", page::write_trace(&file)?.display());
    Ok(())
}
