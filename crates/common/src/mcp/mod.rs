//! Connections to servers of the Model Context Protocol. The `rmcp` crate speaks the protocol, and
//! this copes with the servers. Tools and results are handed on as the JSON that they came in.
//!
//! * `entry`: a server as a settings file describes it.
//! * `variables`: what `${NAME}` stands for, and what a server inherits.
//! * `connection`: a server that is in use, and is started again if it dies.
//! * `link`: one run of it, from the first message to the last.
//! * `process`, `http`: the two ways to reach it.
//! * `tap`: a look at each message on its way.
//! * `failure`: what went wrong, in words.
//! * `schema`: its schemas, in a form that providers accept.

mod connection;
mod entry;
mod failure;
mod http;
mod link;
mod process;
mod schema;
mod tap;
#[cfg(test)]
mod tests;
mod variables;

pub use connection::{Connection, Launcher};
pub use entry::Entry;
pub use schema::plain_schema;

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use tokio::runtime::{Builder, Handle};

/// The most that one message may be.
const MAX_MESSAGE_BYTES: usize = 16 << 20;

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
