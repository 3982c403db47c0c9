//! `cargo course trace FILE`. It needs nothing of the lessons, so an exported stage has it too.

use clap::Parser;
use std::path::PathBuf;
use std::process::ExitCode;

#[derive(Parser)]
#[command(bin_name = "cargo course")]
enum Command {
    /// Write a page that shows a trace, beside the trace
    Trace { file: PathBuf },
}

fn main() -> ExitCode {
    let Command::Trace { file } = Command::parse();
    match viewer::write_trace(&file) {
        Ok(page) => {
            term::deliver(&format!("{}\n", page.display()));
            ExitCode::SUCCESS
        }
        Err(error) => {
            term::error(&error);
            ExitCode::FAILURE
        }
    }
}
