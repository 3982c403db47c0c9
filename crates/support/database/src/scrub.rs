//! Takes deleted text off the disk. A deleted row's words stay in the search index, only marked as
//! deleted, and its old pages stay in the write-ahead log. Clearing either can take seconds, and
//! other conversations share the thread, so nothing here holds it for long.

use crate::{Db, PATIENCE};
use anyhow::Result;
use std::time::{Duration, Instant};
use tokio::time::sleep;

/// For the user, when `scrub` or `empty_log` has returned false.
pub const STILL_ON_DISK: &str = "Another program, such as a backup, is reading the database. \
                                 The deleted words stay in its file until that has finished.";
const PAGES_AT_A_TIME: i64 = 64;

impl Db {
    /// Call it after deleting from the FTS5 table `index`. Returns what `empty_log` does.
    pub async fn scrub(&self, index: &'static str) -> Result<bool> {
        let merge = format!("INSERT INTO {index} ({index}, rank) VALUES ('merge', ?)");
        // A negative number starts a merge of the whole index, and a positive one continues it.
        let mut pages = -PAGES_AT_A_TIME;
        loop {
            let started = Instant::now();
            let changes_before = self.connection.total_changes();
            self.execute(&merge, [pages])?;
            // The command itself counts as one change.
            if self.connection.total_changes() - changes_before < 2 {
                return self.empty_log().await;
            }
            pages = PAGES_AT_A_TIME;
            sleep(started.elapsed()).await; // other chats and processes get half of the time
        }
    }

    /// Returns false if another program's read still needs the log after a second. The log is then
    /// emptied by a later `retry_emptying_log`.
    pub async fn empty_log(&self) -> Result<bool> {
        self.must_empty_log.set(true);
        for _ in 0..20 {
            if self.retry_emptying_log()? {
                return Ok(true);
            }
            sleep(Duration::from_millis(50)).await;
        }
        Ok(false)
    }

    /// Whether the log is now free of deleted text. It never waits, and costs nothing if so already.
    pub fn retry_emptying_log(&self) -> Result<bool> {
        if self.must_empty_log.get() {
            self.connection.busy_timeout(Duration::ZERO)?;
            let outcome = self.rows::<(bool,)>("PRAGMA wal_checkpoint(TRUNCATE)", ());
            self.connection.busy_timeout(PATIENCE)?;
            let was_blocked = outcome?.pop() == Some((true,));
            self.must_empty_log.set(was_blocked);
        }
        Ok(!self.must_empty_log.get())
    }
}
