//! The machine: files, the shell, arithmetic, the web, a database. Plain functions that know
//! nothing of models, though their errors are worded for one: each says what to try next.

mod agent_files;
mod calc;
mod change;
#[cfg(feature = "db")]
pub mod db;
mod edit;
mod form;
mod git_settings;
pub(crate) mod hidden_values;
mod nearest;
pub(crate) mod open;
pub(crate) mod output;
mod preview;
pub(crate) mod processes;
pub(crate) mod prompt_history;
pub(crate) mod protected;
mod read;
pub mod resources;
#[cfg(feature = "sandbox")]
pub mod sandbox;
mod save;
#[cfg(feature = "schedule")]
mod schedule;
mod search;
mod secret_places;
mod seen;
mod shell;
mod skipped;
#[cfg(test)]
mod tests;
#[cfg(feature = "undo")]
pub mod undo;
pub(crate) mod unfinished;
pub(crate) mod variables;
mod walk;
#[cfg(feature = "web")]
mod web;
mod workspace;
mod zone;

pub use agent_files::agent_files;
pub use calc::calculate;
pub use change::Change;
pub use protected::protect_file;
pub use read::{Page, Reading};
#[cfg(feature = "schedule")]
pub use schedule::{NextRun, next_run};
#[cfg(feature = "web")]
pub use web::{Hit, Web};
pub use workspace::Workspace;
pub use zone::local_zone;

use anyhow::{Result, bail};
use futures_util::FutureExt;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Weak};

/// No function here returns more text than this.
pub const MAX_OUTPUT_BYTES: usize = 16 * 1024;

/// What is left of that after a note on what was left out.
const PAGE_BYTES: usize = MAX_OUTPUT_BYTES - 512;

pub(crate) const NO_OUTPUT: &str = "[no output]";

/// The machine has failed, through nobody's mistake.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub(crate) struct Fault(pub String);

/// Turns a panic in a tool's `work` into an error, so that one bad tool can't end the program.
pub async fn catch_crash<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    match AssertUnwindSafe(work).catch_unwind().await {
        Ok(result) => result,
        Err(_) => bail!("the tool crashed. Try another way."),
    }
}

/// Lets slow work notice that nobody is waiting for it any more.
struct Waiter(Weak<()>);

impl Waiter {
    fn check(&self) -> Result<()> {
        anyhow::ensure!(self.0.strong_count() > 0, "cancelled");
        Ok(())
    }
}

/// Runs `work` on its own thread, so that Ctrl-C and time limits are still heard meanwhile.
async fn in_background<T: Send + 'static>(
    work: impl FnOnce(Waiter) -> Result<T> + Send + 'static,
) -> Result<T> {
    let waiting = Arc::new(());
    let waiter = Waiter(Arc::downgrade(&waiting));
    let (sender, receiver) = tokio::sync::oneshot::channel();
    // Parsers recurse, and a detached thread never delays the program's exit.
    let thread = std::thread::Builder::new().stack_size(64 * 1024 * 1024);
    thread.spawn(move || sender.send(work(waiter)).is_ok())?;
    receiver.await.map_err(|_| anyhow::anyhow!("the work failed unexpectedly; try another way"))?
}

/// The same for `work` that must not be left half done. To drop this future waits for its end.
async fn to_the_end<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let (is_working, has_ended) = std::sync::mpsc::channel::<()>();
    let _wait = WaitOnDrop(has_ended);
    in_background(move |_| {
        let _is_working = is_working;
        work()
    })
    .await
}

/// Nothing is ever sent. The wait ends when the sender is dropped.
struct WaitOnDrop(std::sync::mpsc::Receiver<()>);

impl Drop for WaitOnDrop {
    fn drop(&mut self) {
        _ = self.0.recv();
    }
}
