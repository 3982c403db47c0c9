//! Stores which sessions a chat has, and what its jobs have reported.

use super::{Person, Store};
use anyhow::Result;
use channels::Chat;
use text::clip;

/// How many reports a chat keeps until its model is given them. Only the latest report of each job
/// is kept.
const MAX_REPORTS: u32 = 5;
const MAX_REPORT_BYTES: usize = 16 * 1024;

impl Store {
    /// Records that `chat` is now in `session`.
    pub fn set_session(&self, chat: &Chat, session: &str) -> Result<()> {
        let row = (self.name_of(chat), serde_json::to_string(chat)?, session);
        // `REPLACE` deletes the chat's old row and inserts a new one, so the chat that was used
        // last has the highest id.
        self.db.execute(
            "REPLACE INTO chats (name, json, session) VALUES (?, ?, ?)",
            row,
        )?;
        Ok(())
    }

    /// The session that `chat` was last in, in this workspace, if that is stored.
    pub fn session_of(&self, chat: &Chat) -> Result<Option<String>> {
        // A row's name may lack the workspace, so both forms of the name are tried. The inner query
        // picks the newer row, and the outer query checks that its session is in this workspace.
        let sql = "SELECT id FROM sessions WHERE workspace = ? AND id = (
            SELECT session FROM chats WHERE name IN (?, ?) ORDER BY id DESC LIMIT 1)";
        let found = self
            .db
            .rows(sql, (&self.workspace, self.name_of(chat), chat.to_string()))?;
        Ok(found.into_iter().next().map(|(id,)| id))
    }

    /// The key of `chat` in the table `chats`. Seen from the owner's store it includes the
    /// workspace, because the owner's chats have a separate session in each folder where the
    /// gateway is started.
    fn name_of(&self, chat: &Chat) -> String {
        let is_owners = self.person == Person::Owner;
        if is_owners {
            format!("{chat} in {}", self.workspace)
        } else {
            chat.to_string()
        }
    }

    /// All the chats that have been used, latest first. A row that can't be read is skipped.
    pub fn chats(&self) -> Result<Vec<Chat>> {
        let rows: Vec<(String,)> = self
            .db
            .rows("SELECT json FROM chats ORDER BY id DESC", ())?;
        Ok(rows
            .iter()
            .filter_map(|(json,)| serde_json::from_str(json).ok())
            .collect())
    }

    /// The conversations on the browser page whose key has no workspace in it. Each comes with the
    /// workspace of its session.
    pub fn old_page_chats(&self) -> Result<Vec<(Chat, String)>> {
        // `->>` reads a field of the JSON. A key that includes a workspace has spaces in it, so
        // `NOT GLOB '* *'` leaves those rows out.
        let sql =
            "SELECT json ->> 'id', workspace FROM chats JOIN sessions ON sessions.id = session
            WHERE name GLOB 'browser:*' AND name NOT GLOB '* *'";
        let rows: Vec<(String, String)> = self.db.rows(sql, ())?;
        Ok(rows
            .into_iter()
            .map(|(id, workspace)| (Chat::in_browser(&id), workspace))
            .collect())
    }

    /// Records that `session` belongs to `chat`, a conversation on the browser page. A session
    /// belongs only to the last conversation that has written in it.
    pub fn add_page_session(&self, chat: &Chat, session: &str) -> Result<()> {
        self.db.execute(
            "REPLACE INTO page_sessions VALUES (?, ?)",
            (session, chat.to_string()),
        )?;
        Ok(())
    }

    /// The ids of the sessions that belong to `chat`, a conversation on the browser page.
    pub fn page_sessions(&self, chat: &Chat) -> Result<Vec<String>> {
        let sql = "SELECT session FROM page_sessions WHERE chat = ?";
        Ok(self
            .db
            .rows(sql, [chat.to_string()])?
            .into_iter()
            .map(|(id,)| id)
            .collect())
    }

    /// Deletes the chat's jobs, its reports and its rows in `chats`, so that nothing can lead to a
    /// new message in it. Its sessions stay.
    pub fn forget_chat(&self, chat: &Chat) -> Result<()> {
        for job in self.jobs()? {
            if job
                .creator
                .as_ref()
                .is_some_and(|creator| creator.chat == *chat)
            {
                self.delete_job(&job)?;
            }
        }
        self.db.execute(
            "DELETE FROM chats WHERE json = ?",
            [serde_json::to_string(chat)?],
        )?;
        self.clear_reports(chat)
    }

    /// Deletes the record of which sessions belong to `chat`, but not the sessions themselves.
    pub fn forget_page_sessions(&self, chat: &Chat) -> Result<()> {
        self.db.execute(
            "DELETE FROM page_sessions WHERE chat = ?",
            [chat.to_string()],
        )?;
        Ok(())
    }

    /// Stores what a job has said in `chat`, in place of any earlier report of the same job.
    pub fn add_report(&self, chat: &Chat, job: i64, text: &str) -> Result<()> {
        let chat = chat.to_string();
        let sql = "REPLACE INTO reports (chat, job, text) VALUES (?, ?, ?)";
        self.db
            .execute(sql, (&chat, job, clip(text, MAX_REPORT_BYTES).to_string()))?;
        // `OFFSET` skips the newest `MAX_REPORTS` rows, and `LIMIT -1` selects all the older ones.
        let sql = "DELETE FROM reports WHERE id IN (
            SELECT id FROM reports WHERE chat = ? ORDER BY id DESC LIMIT -1 OFFSET ?)";
        self.db.execute(sql, (&chat, MAX_REPORTS))?;
        Ok(())
    }

    /// The chat's reports, oldest first. Each is a job's number and what that job said.
    pub fn reports(&self, chat: &Chat) -> Result<Vec<(i64, String)>> {
        self.db.rows(
            "SELECT job, text FROM reports WHERE chat = ? ORDER BY id",
            [chat.to_string()],
        )
    }

    pub fn clear_reports(&self, chat: &Chat) -> Result<()> {
        self.db
            .execute("DELETE FROM reports WHERE chat = ?", [chat.to_string()])?;
        Ok(())
    }
}

/// The migrations for this file's tables and for those of `usage`. The table `chats` itself is made
/// in `inbox`.
pub const TABLES: &[&str] = &["
    -- Every session of a conversation on the page, so that deleting it can take them all.
    CREATE TABLE page_sessions (session TEXT PRIMARY KEY, chat TEXT NOT NULL) WITHOUT ROWID;
    INSERT OR IGNORE INTO page_sessions SELECT session, name FROM chats WHERE name LIKE 'browser:%';

    -- What a job has said in a chat, until that chat's model has been told.
    CREATE TABLE reports (
        id INTEGER PRIMARY KEY,
        chat TEXT NOT NULL,
        job INTEGER NOT NULL,
        text TEXT NOT NULL,
        UNIQUE (chat, job)
    );

    CREATE TABLE daily_tokens (
        account TEXT PRIMARY KEY,
        day TEXT NOT NULL,
        used INTEGER NOT NULL
    ) WITHOUT ROWID;

    -- The folders in which a guest has written.
    CREATE TABLE guest_folders (
        account TEXT NOT NULL,
        folder TEXT NOT NULL,
        PRIMARY KEY (account, folder)
    ) WITHOUT ROWID;
"];
