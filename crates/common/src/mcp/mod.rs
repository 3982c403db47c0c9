//! Connections to servers of the Model Context Protocol. The `rmcp` crate speaks the protocol, and
//! this copes with the servers. Tools and results are handed on as the JSON that they came in.
//!
//! * `entry`: a server as a settings file describes it. `formats` reads other clients' files.
//! * `variables`: what `${NAME}` stands for, and what a server inherits.
//! * `launchers`: the programs that must not start in the workspace.
//! * `secrets`: which of its settings are kept from the model.
//! * `connection`: a server that is in use, and is started again if it dies or hangs.
//! * `link`: one run of it, from the first message to the last.
//! * `process`, `http`: the two ways to reach it. `requests` does the posting for the second.
//! * `tap`: a look at each message on its way.
//! * `failure`: what went wrong, in words.
//! * `schema`, `schema_types`: its schemas, in a form that providers accept.

mod connection;
mod entry;
mod failure;
mod formats;
mod http;
mod launchers;
mod link;
mod process;
mod requests;
mod schema;
mod schema_types;
mod secrets;
mod tap;
#[cfg(test)]
mod tests;
mod variables;

pub use connection::{Connection, Launcher};
pub use entry::Entry;
pub use schema::plain_schema;

use crate::json::ValueCounter;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use tokio::runtime::{Builder, Handle};

/// The most that one message may be.
const MAX_MESSAGE_BYTES: usize = 16 << 20;

/// Whether `message` would cost too much memory to parse.
fn is_too_large(message: &[u8]) -> bool {
    message.len() > MAX_MESSAGE_BYTES || ValueCounter::of(message).is_over_the_limit()
}

/// Servers are listened to on a thread of their own. The agent's thread stands still while it waits
/// for a line, and a server's pings and logs would then go unread.
fn background() -> anyhow::Result<&'static Handle> {
    static HANDLE: LazyLock<std::io::Result<Handle>> = LazyLock::new(|| {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        std::thread::Builder::new()
            .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(handle)
    });
    HANDLE.as_ref().map_err(|error| anyhow::anyhow!("cannot start a thread: {error}"))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
