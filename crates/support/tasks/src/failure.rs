//! Failures that are nobody's mistake.

use anyhow::{Result, bail};
use futures_util::FutureExt;
use std::panic::AssertUnwindSafe;

/// The machine has failed, through nobody's mistake.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Fault(pub String);

/// Turns a panic in a tool's `work` into an error, so that one bad tool can't end the program.
pub async fn catch_crash<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    match AssertUnwindSafe(work).catch_unwind().await {
        Ok(result) => result,
        Err(_) => bail!("the tool crashed. Try another way."),
    }
}
