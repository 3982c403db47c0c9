//! The database's own thread. SQLite's calls block, so a conversation sends its work here and waits
//! without holding up the others.

use crate::Db;
use anyhow::{Context, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use tokio::sync::oneshot;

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

    /// Runs `query` on a thread and a connection of its own, for a read that may take long. Others
    /// can read and write meanwhile.
    pub async fn run_long_read<T: Send + 'static>(
        &self,
        query: impl FnOnce(Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let db = self.clone();
        tasks::on_own_thread(move || {
            // To open a connection takes longer than most queries, so one is kept for the next.
            let spare = db.shared.spare_reader.lock().take();
            let reader = match spare {
                Some(reader) => reader,
                None => Self::connect(db.shared.path.clone())?,
            };
            let found = query(reader.clone());
            *db.shared.spare_reader.lock() = Some(reader);
            found
        })
        .await
    }
}
