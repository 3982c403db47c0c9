//! The database's own thread. SQLite's calls block, so a conversation sends its work here and waits
//! without holding up the others.

use crate::{Db, PATIENCE};
use anyhow::{Context, Result};
use rusqlite::{ErrorCode, ffi};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use tokio::sync::oneshot;

const RETRY_AFTER: Duration = Duration::from_millis(2);

pub(crate) type Work = Box<dyn FnOnce() + Send>;

/// Starts a thread that runs each piece of work in the order of arrival. It ends with the sender.
pub(crate) fn start_thread() -> mpsc::Sender<Work> {
    let (sender, receiver) = mpsc::channel::<Work>();
    // If no thread can be started, the receiver is dropped, and `run` reports that.
    _ = std::thread::Builder::new().spawn(move || {
        for work in receiver {
            // A panic ends only that piece of work. Whoever waits for it gets an error.
            _ = catch_unwind(AssertUnwindSafe(work));
        }
    });
    sender
}

impl Db {
    /// Runs `work` on the database's thread. Once sent, it runs to its end even if nobody waits.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        let thread = self.shared.thread.get_or_init(start_thread);
        _ = thread.send(Box::new(move || _ = sender.send(work())));
        receiver
            .await
            .context("the work on the database failed unexpectedly")?
    }

    /// Returns once no other program is writing, and leaves the thread free until then. Call it before
    /// short statements that have to run on this thread, which would otherwise block it as they wait.
    pub async fn until_writable(&self) -> Result<()> {
        let started = Instant::now();
        while let Some(obstacle) = self.obstacle() {
            if started.elapsed() > PATIENCE {
                return Err(self.explain(obstacle));
            }
            tokio::time::sleep(RETRY_AFTER).await;
        }
        Ok(())
    }

    /// Whether a write on this thread would go ahead without waiting.
    pub fn is_writable(&self) -> bool {
        self.obstacle().is_none()
    }

    /// Any fault but a lock is left for the real statement to report.
    fn obstacle(&self) -> Option<rusqlite::Error> {
        let locked = || rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_BUSY), None);
        // Our own thread's work is usually over sooner than a timer could fire.
        let Some(connection) = self.shared.connection.try_lock_for(RETRY_AFTER) else {
            return Some(locked());
        };
        if !connection.is_autocommit() {
            return None; // we are inside a transaction, and so have the lock
        }
        let run = |sql| connection.prepare_cached(sql)?.execute(());
        let error = run("BEGIN IMMEDIATE").and_then(|_| run("ROLLBACK")).err()?;
        (error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)).then_some(error)
    }

    /// Runs `query` on a thread and a connection of its own, for a read that may take long. Others
    /// can read and write meanwhile.
    pub async fn run_long_read<T: Send + 'static>(
        &self,
        query: impl FnOnce(Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        // To open a connection and start its thread takes longer than most queries, so one is kept.
        let spare = self.shared.spare_reader.lock().take();
        let reader = match spare {
            Some(reader) => reader,
            None => Self::connect(self.shared.path.clone())?,
        };
        let lent = reader.clone();
        let found = reader.run(move || query(lent)).await;
        *self.shared.spare_reader.lock() = Some(reader);
        found
    }
}
