//! Finding stored sessions again: by age, by id, or by what was said in them.

use super::store::Store;
use anyhow::{Context, Result, bail};
use common::host::db::{Lock, search};
use common::llm::Message;
use common::text::one_line;

pub const DAMAGED: &str =
    "a stored message is damaged; restore a copy of the database, or start anew";

impl Store {
    /// The newest first: id, when last used, title.
    pub fn sessions(&self, limit: u32) -> Result<Vec<(String, String, String)>> {
        self.db.rows(
            "SELECT id, strftime('%F %R', updated, 'unixepoch', 'localtime'), title FROM sessions
             WHERE workspace = ? ORDER BY updated DESC LIMIT ?",
            (&self.workspace, limit),
        )
    }

    /// The id of the one session in this workspace that starts with `prefix`.
    pub fn find_session(&self, prefix: &str) -> Result<String> {
        let found: Vec<(String, String)> = self.db.rows(
            "SELECT id, workspace FROM sessions WHERE id BETWEEN ?1 AND ?1 || '~'
             ORDER BY workspace = ?2 DESC LIMIT 2",
            (prefix.to_lowercase(), &self.workspace),
        )?;
        match &found[..] {
            _ if prefix.is_empty() => bail!("give a session's id; /sessions lists them"),
            [] => bail!("no session starts with `{prefix}`; /sessions lists them"),
            [(id, place), ..] if *place != self.workspace => {
                bail!("session {id} belongs to another workspace; start with -C {place}")
            }
            [(one, _), (other, place)] if *place == self.workspace => {
                bail!("`{prefix}` fits both {one} and {other}; give more of the id")
            }
            [(id, _), ..] => Ok(id.clone()),
        }
    }

    /// A session's original messages, from after the row `after`.
    pub fn messages(&self, session: &str, after: i64) -> Result<Vec<Message>> {
        let sql = "SELECT json FROM messages WHERE session = ? AND id > ? ORDER BY id";
        let rows: Vec<(String,)> = self.db.rows(sql, (session, after))?;
        rows.iter().map(|(json,)| serde_json::from_str(json).context(DAMAGED)).collect()
    }

    /// A line for each of the best matches. Only the newest 300 are ranked, so that a common word
    /// stays quick in a large store.
    pub fn search_messages(&self, words: &str, current: &str) -> Result<Vec<String>> {
        let sql = "
            WITH newest AS (
                SELECT m.id FROM message_index(?1) i CROSS JOIN messages m ON m.id = i.rowid
                CROSS JOIN sessions s ON s.id = m.session WHERE s.workspace = ?2
                ORDER BY i.rowid DESC LIMIT 300
            ), question AS (
                SELECT id FROM messages WHERE session = ?3 AND json ->> 'role' = 'user'
                ORDER BY id DESC LIMIT 1
            )
            SELECT m.id, format('[%s, session %s, %s] %s', date(created, 'unixepoch', 'localtime'),
                session, json ->> 'role', snippet(message_index, 0, '', '', '…', 64))
            FROM message_index(?1) i CROSS JOIN messages m ON m.id = i.rowid
            CROSS JOIN sessions s ON s.id = m.session
            WHERE i.rowid >= (SELECT min(id) FROM newest) AND s.workspace = ?2
                AND m.id NOT IN question
            ORDER BY rank LIMIT 8";
        let found: Vec<String> =
            search::find(words, 8, |query| self.db.rows(sql, (query, &self.workspace, current)))?;
        Ok(found.iter().map(|hit| one_line(&search::readable(hit), 600)).collect())
    }

    pub fn delete_session(&self, id: &str) -> Result<()> {
        self.db.execute("DELETE FROM sessions WHERE id = ?", [id]).map(drop)
    }

    pub fn lock(&self, id: &str) -> Result<Lock> {
        let lock = self.db.lock(id)?;
        lock.with_context(|| {
            format!("session {id} is open in another process; leave it there first")
        })
    }
}
