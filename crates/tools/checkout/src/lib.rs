//! The course's checkout, as its tools see it.
//!
//! * [`repo`]: its stages and files. [`archive`]: whether they came already built.
//! * [`diff`]: what one stage adds to another.
//! * [`markdown`], [`language`], [`phrases`]: its pages, and their two editions.
//! * [`patch`], [`demos`]: an exercise's patches, and the recorded demos.
//! * [`process`]: running other programs.

pub mod archive;
pub mod demos;
pub mod diff;
pub mod language;
pub mod markdown;
pub mod patch;
pub mod phrases;
pub mod process;
pub mod repo;

pub use language::Language;
pub use phrases::Phrases;

use std::process::ExitCode;

/// The end of a tool's `main`. An error is shown here.
pub fn finish(outcome: anyhow::Result<()>) -> ExitCode {
    let Err(error) = outcome else {
        return ExitCode::SUCCESS;
    };
    term::error(&error);
    ExitCode::from(if process::interrupted() { 130 } else { 1 })
}
