//! A message is stored before it is sent, and deleted once its platform has taken it. So neither a
//! crash nor an outage loses one. Each chat has a sending task of its own, which keeps that chat's
//! messages in order, and holds up no other chat when it has to wait.

use crate::platform::{Failure, Log, Platform, pause};
use crate::{Chat, File};
use anyhow::{Context, Result};
use database::Db;
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;
use tokio::sync::Semaphore;
use tokio::time::sleep;

/// A released migration is never edited: add another to the list.
const TABLES: &[&str] = &[
    "
    CREATE TABLE outbox (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL, -- as JSON
        text TEXT NOT NULL,
        key TEXT NOT NULL DEFAULT (lower(hex(randomblob(16)))), -- the same on every try
        failures INTEGER NOT NULL DEFAULT 0,
        due REAL NOT NULL DEFAULT 0 -- stored, so that a restart can't cut a rate limit short
    );
    CREATE INDEX outbox_by_chat ON outbox (chat);
",
    "
    ALTER TABLE outbox ADD file BLOB; -- if this is set, `text` is the file's name
",
];
/// With a minute between tries, this is a day of trying.
const MAX_FAILURES: u32 = 24 * 60;
const MAX_REQUESTS: usize = 16;
const UNDELIVERED: &str = "A reply could not be delivered here. The gateway's log says why.";

/// For one platform.
pub struct Outbox {
    pub platform: Rc<dyn Platform>,
    db: Db,
    /// The chats that have a sending task.
    busy: RefCell<HashSet<String>>,
    requests: Semaphore,
    log: Log,
}

impl Outbox {
    /// Sets about sending what the last run left.
    pub fn open(platform: Rc<dyn Platform>, db: &Db, log: Log) -> Result<Rc<Self>> {
        db.migrate("outbox", TABLES)?;
        let sql = "SELECT DISTINCT chat FROM outbox WHERE chat ->> 'platform' = ?";
        let left: Vec<(String,)> = db.rows(sql, [platform.name()])?;
        let busy = RefCell::default();
        let requests = Semaphore::new(MAX_REQUESTS);
        let outbox = Rc::new(Self {
            platform,
            db: db.clone(),
            busy,
            requests,
            log,
        });
        for (chat,) in left {
            outbox.start_sender(chat);
        }
        Ok(outbox)
    }

    /// One statement stores all the parts, so this can be part of the caller's transaction.
    pub fn post(self: &Rc<Self>, chat: &Chat, text: &str) -> Result<()> {
        let chat = serde_json::to_string(chat)?;
        let parts = serde_json::to_string(&self.platform.split(text))?;
        let sql = "INSERT INTO outbox (chat, text) SELECT ?, value FROM json_each(?) ORDER BY key";
        self.db.execute(sql, (&chat, parts))?;
        self.start_sender(chat);
        Ok(())
    }

    /// The file itself is stored, so it is sent as it is now, whatever happens to it meanwhile.
    pub fn post_file(self: &Rc<Self>, chat: &Chat, file: &File) -> Result<()> {
        let chat = serde_json::to_string(chat)?;
        let sql = "INSERT INTO outbox (chat, text, file) VALUES (?, ?, ?)";
        self.db.execute(sql, (&chat, file.name(), &*file.bytes))?;
        self.start_sender(chat);
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        self.busy.borrow().is_empty()
    }

    fn start_sender(self: &Rc<Self>, chat: String) {
        let is_new = self.busy.borrow_mut().insert(chat.clone());
        if !is_new {
            return;
        }
        let outbox = self.clone();
        tokio::task::spawn_local(async move {
            let mut last_sent = 0;
            while let Err(error) = outbox.deliver_all(&chat, &mut last_sent).await {
                (outbox.log)(&format!("the outbox is held up: {error:#}"));
                sleep(Duration::from_secs(10)).await;
            }
            outbox.busy.borrow_mut().remove(&chat);
        });
    }

    /// On a full disk, a message that has left can't be deleted. `last_sent` is its id, and keeps it
    /// from being sent again.
    async fn deliver_all(&self, stored_chat: &str, last_sent: &mut i64) -> Result<()> {
        let chat: Chat = serde_json::from_str(stored_chat).context("a chat in it is damaged")?;
        let oldest = "SELECT id, text, key, failures + 1, due - unixepoch('subsec'), file NOTNULL FROM outbox
            WHERE chat = ? AND id > ? ORDER BY id LIMIT 1";
        let mut removed = self.remove_up_to(stored_chat, *last_sent);
        while let Some(row) = self.db.rows(oldest, (stored_chat, *last_sent))?.pop() {
            let (id, text, key, tries, wait, is_file): (i64, String, String, u32, f64, bool) = row;
            // We never set a longer wait, so it was stored while the clock was ahead.
            if let Ok(wait) = Duration::try_from_secs_f64(wait)
                && wait <= pause(tries, Some(Duration::MAX))
            {
                sleep(wait).await;
            }
            let request = self.requests.acquire().await?;
            let sent = if is_file {
                self.platform
                    .send_file(&chat, &text, &self.file_in(id).await?, &key)
                    .await
            } else {
                self.platform.send(&chat, &text, &key).await
            };
            drop(request);
            // Whatever has come of it must be written next. If that can't be, the write says so.
            _ = self.db.until_writable().await;
            match sent {
                Ok(()) => {
                    *last_sent = id;
                    removed = self.remove_up_to(stored_chat, id);
                }
                Err(Failure::ForNow(problem, asked)) if tries < MAX_FAILURES => {
                    let wait = pause(tries, asked).as_secs_f64();
                    let sql = "UPDATE outbox SET failures = ?, due = unixepoch('subsec') + ?
                        WHERE id = ?";
                    if self.db.execute(sql, (tries, wait, id)).is_err() {
                        sleep(Duration::from_secs_f64(wait)).await; // the wait holds all the same
                    }
                    (self.log)(&format!(
                        "{chat}: a reply is tried again in {wait} s: {problem}"
                    ));
                }
                Err(Failure::ForNow(problem, _) | Failure::Refused(problem)) => {
                    self.give_up(id, &text)?;
                    (self.log)(&format!("{chat}: a reply was not delivered: {problem}"));
                }
            }
        }
        removed
    }

    async fn file_in(&self, id: i64) -> Result<Vec<u8>> {
        let query = move |db: Db| db.rows("SELECT file FROM outbox WHERE id = ?", [id]);
        let (bytes,) = self
            .db
            .run_long_read(query)
            .await?
            .pop()
            .context("a file in it has gone")?;
        Ok(bytes)
    }

    fn remove_up_to(&self, stored_chat: &str, id: i64) -> Result<()> {
        if id > 0 {
            self.db.execute(
                "DELETE FROM outbox WHERE chat = ? AND id <= ?",
                (stored_chat, id),
            )?;
        }
        Ok(())
    }

    /// It may be only this text that the platform objects to, so a notice takes its place.
    fn give_up(&self, id: i64, text: &str) -> Result<()> {
        if text == UNDELIVERED {
            return self.remove(id);
        }
        let sql = "UPDATE outbox SET text = ?, file = NULL, key = key || 'n' WHERE id = ?";
        self.db.execute(sql, (UNDELIVERED, id))?;
        Ok(())
    }

    fn remove(&self, id: i64) -> Result<()> {
        self.db.execute("DELETE FROM outbox WHERE id = ?", [id])?;
        Ok(())
    }
}
