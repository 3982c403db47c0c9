//! Finds stored sessions by age or by id, and reads their messages.

use super::Store;
use anyhow::{Context, Result, bail};
use common::Message;
use database::{Lock, sort_into_parts};

/// The error for a stored message whose JSON can't be parsed.
pub const DAMAGED: &str =
    "a stored message is damaged; restore a copy of the database, or start anew";

impl Store {
    /// Returns up to `limit` of this workspace's sessions, the newest first. Each tuple holds the
    /// id, the local time of the last use, and the title.
    pub fn sessions(&self, limit: u32) -> Result<Vec<(String, String, String)>> {
        self.db.rows(
            "SELECT id, strftime('%F %R', updated, 'unixepoch', 'localtime'), title FROM sessions
             WHERE workspace = ? ORDER BY updated DESC LIMIT ?",
            (&self.workspace, limit),
        )
    }

    /// Returns the id of this workspace's latest session that was not for a single task.
    pub fn last_chat(&self) -> Result<Option<String>> {
        let sql = "SELECT id FROM sessions WHERE workspace = ? AND id NOT IN one_offs
            ORDER BY updated DESC LIMIT 1";
        Ok(self.db.rows(sql, [&self.workspace])?.pop().map(|(id,)| id))
    }

    /// Stops treating the session as a single task, so that `--continue` at a terminal can find it.
    pub fn count_as_chat(&self, id: &str) -> Result<()> {
        self.db
            .execute("DELETE FROM one_offs WHERE session = ?", [id])?;
        Ok(())
    }

    /// Returns the id of the one session in this workspace that starts with `prefix`.
    pub fn find_session(&self, prefix: &str) -> Result<String> {
        // `~` sorts after every character of an id, so `BETWEEN` selects the ids with this prefix.
        // This workspace's sessions come first, and two rows are enough to see if several match.
        let found: Vec<(String, String)> = self.db.rows(
            "SELECT id, workspace FROM sessions WHERE id BETWEEN ?1 AND ?1 || '~'
             ORDER BY workspace = ?2 DESC LIMIT 2",
            (prefix.to_lowercase(), &self.workspace),
        )?;
        let missing = format!("no session starts with `{prefix}`; /sessions lists them");
        match &found[..] {
            _ if prefix.is_empty() => bail!("give a session's id; /sessions lists them"),
            [] => bail!(missing),
            [(id, place), ..] if *place != self.workspace => {
                bail!(self.way_to(id, place).unwrap_or(missing))
            }
            [(one, _), (other, place)] if *place == self.workspace => {
                bail!("`{prefix}` fits both {one} and {other}; give more of the id")
            }
            [(id, _), ..] => Ok(id.clone()),
        }
    }

    /// Returns a session's original messages whose row ids are above `after`. Pass 0 to get all.
    pub fn messages(&self, session: &str, after: i64) -> Result<Vec<Message>> {
        let sql = "SELECT json FROM messages WHERE session = ? AND id > ? ORDER BY id";
        let rows: Vec<(String,)> = self.db.rows(sql, (session, after))?;
        let mut messages = Vec::new();
        for (json,) in &rows {
            messages.push(serde_json::from_str(json).context(DAMAGED)?);
        }
        // A stored message may be one undivided text. This divides such a message into its parts.
        sort_into_parts(&mut messages);
        Ok(messages)
    }

    /// Takes the session's lock, so that only one process at a time has the session open.
    pub fn lock(&self, id: &str) -> Result<Lock> {
        let lock = self.db.lock(id)?;
        lock.with_context(|| {
            format!("session {id} is open in another process or chat; leave it there first")
        })
    }
}
