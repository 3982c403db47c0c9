//! Takes deleted text off the disk. A deleted row's words stay in the search index, only marked as
//! deleted, and its old pages stay in the write-ahead log. Clearing either can take seconds, and
//! other conversations share the database, so nothing here holds it for long.

use crate::Db;
use anyhow::Result;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use tokio::time::sleep;

/// For the user, when `scrub` or `empty_log` has returned false.
pub const STILL_ON_DISK: &str = "Another program, such as a backup, is reading the database. \
                                 The deleted words stay in its file until that has finished.";
const PAGES_AT_A_TIME: i64 = 64;

impl Db {
    /// Call it after deleting from the FTS5 table `index`. Returns what `empty_log` does.
    pub async fn scrub(&self, index: &'static str) -> Result<bool> {
        // A negative number starts a merge of the whole index, and a positive one continues it.
        let mut pages = -PAGES_AT_A_TIME;
        loop {
            let started = Instant::now();
            let db = self.clone();
            if !self.run(move || db.merge_pages(index, pages)).await? {
                return self.empty_log().await;
            }
            pages = PAGES_AT_A_TIME;
            sleep(started.elapsed()).await; // other chats and processes get half of the time
        }
    }

    /// Returns whether there was anything to merge.
    fn merge_pages(&self, index: &str, pages: i64) -> Result<bool> {
        let merge = format!("INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)");
        self.when_free(|connection| {
            let changes_before = connection.total_changes();
            connection.execute(&merge, [pages])?;
            // The command itself counts as one change.
            Ok(connection.total_changes() - changes_before >= 2)
        })
    }

    /// Returns false if another program's read still needs the log after a second. The log is then
    /// emptied by a later `retry_emptying_log`.
    pub async fn empty_log(&self) -> Result<bool> {
        self.shared.must_empty_log.store(true, Ordering::SeqCst);
        for _ in 0..20 {
            let db = self.clone();
            if self.run(move || db.retry_emptying_log()).await? {
                return Ok(true);
            }
            sleep(Duration::from_millis(50)).await;
        }
        Ok(false)
    }

    /// Whether the log is now free of deleted text. It never waits, and costs nothing if so already.
    pub fn retry_emptying_log(&self) -> Result<bool> {
        let must_empty_log = &self.shared.must_empty_log;
        if must_empty_log.load(Ordering::SeqCst) {
            let row = self
                .rows::<(bool,)>("PRAGMA wal_checkpoint(TRUNCATE)", ())?
                .pop();
            let was_blocked = row == Some((true,));
            must_empty_log.store(was_blocked, Ordering::SeqCst);
        }
        Ok(!must_empty_log.load(Ordering::SeqCst))
    }
}
