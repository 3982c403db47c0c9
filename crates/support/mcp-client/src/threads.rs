//! The thread on which servers are listened to.

use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use tokio::runtime::{Builder, Handle};

/// Servers are listened to on a thread of their own. The agent's thread stands still while it waits
/// for a line, and a server's pings and logs would then go unread.
pub fn background() -> anyhow::Result<&'static Handle> {
    static HANDLE: LazyLock<std::io::Result<Handle>> = LazyLock::new(|| {
        let runtime = Builder::new_current_thread().enable_all().build()?;
        let handle = runtime.handle().clone();
        std::thread::Builder::new()
            .spawn(move || runtime.block_on(std::future::pending::<()>()))?;
        Ok(handle)
    });
    HANDLE
        .as_ref()
        .map_err(|error| anyhow::anyhow!("cannot start a thread: {error}"))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
