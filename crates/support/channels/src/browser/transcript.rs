//! What has been said on the page, on disk. An entry is never changed: the end of a step, or of a
//! question, is another entry. So a tab catches up by asking for those after the last that it has.
//!
//! Nothing here begins a transaction, because the caller may be in one.

use super::entry::{Entry, ListedFile};
use crate::file::name_in;
use anyhow::{Context, Result, ensure};
use database::Db;
use serde_json::{Map, Value};
use std::ops::Range;
use text::one_line;

/// A released migration is never edited: add another to the list.
const TABLES: &[&str] = &[
    "
    CREATE TABLE browser_chats (
        id TEXT PRIMARY KEY,
        title TEXT NOT NULL,
        last INTEGER NOT NULL DEFAULT 0 -- the id of its latest entry
    );
    CREATE INDEX browser_chats_by_last ON browser_chats (last);
    CREATE TABLE browser_entries (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL REFERENCES browser_chats ON DELETE CASCADE,
        posted_id TEXT, -- what the page called it, if it came from there
        entry TEXT NOT NULL, -- as JSON
        UNIQUE (chat, posted_id)
    );
    CREATE INDEX browser_entries_by_chat ON browser_entries (chat, id);
",
    "
    ALTER TABLE browser_chats ADD folder TEXT; -- null until the user has written in it
",
    "
    ALTER TABLE browser_chats ADD is_named INTEGER NOT NULL DEFAULT false; -- its title is settled
    ALTER TABLE browser_chats ADD is_planning INTEGER NOT NULL DEFAULT false;
    UPDATE browser_chats SET is_named = title NOT LIKE '/%';
",
];
/// One read stops at either of these.
const MAX_ENTRIES: usize = 200;
const ENOUGH_BYTES: usize = 1024 * 1024;
/// One page of the list.
pub const MAX_CHATS: usize = 200;
const MAX_TITLE_CHARS: usize = 60;

const LISTED: &str = "SELECT id, title, last, folder, is_planning FROM browser_chats";

pub struct Listed {
    pub id: String,
    pub title: String,
    pub last: i64,
    pub folder: Option<String>,
    pub is_planning: bool,
}

pub struct Excerpt {
    /// The oldest first, each with its `id`.
    pub entries: Vec<Value>,
    /// Whether older ones were asked for too, and did not fit.
    pub is_cut: bool,
}

pub struct Transcript {
    pub db: Db,
}

impl Transcript {
    pub fn open(db: &Db) -> Result<Self> {
        db.migrate("browser", TABLES)?;
        Ok(Self { db: db.clone() })
    }

    pub fn add(&self, chat: &str, entry: &Entry) -> Result<()> {
        self.insert(chat, None, entry)
    }

    /// Returns false, and adds nothing, if `posted_id` is there already.
    pub fn add_posted(&self, chat: &str, posted_id: &str, entry: &Entry) -> Result<bool> {
        let sql = "SELECT id FROM browser_entries WHERE chat = ? AND posted_id = ?";
        let is_new = self.db.rows::<(i64,)>(sql, (chat, posted_id))?.is_empty();
        if is_new {
            self.insert(chat, Some(posted_id), entry)?;
        }
        Ok(is_new)
    }

    pub fn take_back(&self, chat: &str, posted_id: &str) -> Result<()> {
        let sql = "DELETE FROM browser_entries WHERE chat = ? AND posted_id = ?";
        self.db.execute(sql, (chat, posted_id))?;
        if self.first_id(chat)?.is_none() {
            self.delete(chat)?;
        }
        Ok(())
    }

    pub fn delete(&self, chat: &str) -> Result<()> {
        self.db
            .execute("DELETE FROM browser_chats WHERE id = ?", [chat])?;
        Ok(())
    }

    pub fn folder(&self, chat: &str) -> Result<Option<String>> {
        let sql = "SELECT folder FROM browser_chats WHERE id = ?";
        Ok(self
            .db
            .rows(sql, [chat])?
            .pop()
            .and_then(|(folder,)| folder))
    }

    /// A conversation keeps the first folder that it is given.
    pub fn assign_folder(&self, chat: &str, folder: &str) -> Result<()> {
        let sql = "UPDATE browser_chats SET folder = ? WHERE id = ? AND folder IS NULL";
        self.db.execute(sql, (folder, chat))?;
        Ok(())
    }

    pub fn rename(&self, chat: &str, title: &str) -> Result<()> {
        let title = one_line(title, MAX_TITLE_CHARS);
        ensure!(!title.is_empty(), "the name is empty");
        let sql = "UPDATE browser_chats SET title = ?, is_named = true WHERE id = ?";
        ensure!(
            self.db.execute(sql, (title, chat))? == 1,
            "there is no such conversation"
        );
        Ok(())
    }

    pub fn set_planning(&self, chat: &str, is_on: bool) -> Result<()> {
        let sql = "UPDATE browser_chats SET is_planning = ?1 WHERE id = ?2 AND is_planning != ?1";
        self.db.execute(sql, (is_on, chat))?;
        Ok(())
    }

    /// One page of the conversations whose `last` is below `before`, the latest first. Unless `words` is
    /// empty, only those that have it in their title or in a message.
    pub fn chats(&self, words: &str, before: i64) -> Result<Vec<Listed>> {
        // `instr` takes the words as they are. To `LIKE`, a `%` or a `_` in them would be a pattern.
        let condition = "last < ?1 AND (instr(lower(title), lower(?2)) OR EXISTS (
                SELECT 1 FROM browser_entries WHERE chat = browser_chats.id
                AND entry ->> 'kind' IN ('user', 'reply') AND instr(lower(entry ->> 'text'), lower(?2))))";
        let sql = format!("{LISTED} WHERE {condition} ORDER BY last DESC LIMIT {MAX_CHATS}");
        Ok(self
            .db
            .rows(&sql, (before, words))?
            .into_iter()
            .map(listed)
            .collect())
    }

    pub fn chat(&self, id: &str) -> Result<Option<Listed>> {
        Ok(self
            .db
            .rows(&format!("{LISTED} WHERE id = ?"), [id])?
            .pop()
            .map(listed))
    }

    /// One of an entry's files. They are counted from 0.
    pub fn file(&self, chat: &str, entry: i64, number: u32) -> Result<ListedFile> {
        let sql = "SELECT entry -> 'files' -> ? FROM browser_entries WHERE chat = ? AND id = ?";
        let found: Option<(Option<String>,)> = self.db.rows(sql, (number, chat, entry))?.pop();
        let json = found
            .and_then(|(json,)| json)
            .context("there is no such file")?;
        Ok(serde_json::from_str(&json)?)
    }

    /// When this changes, a tab knows that the entries it has were deleted.
    pub fn first_id(&self, chat: &str) -> Result<Option<i64>> {
        let sql = "SELECT id FROM browser_entries WHERE chat = ? ORDER BY id LIMIT 1";
        Ok(self.db.rows(sql, [chat])?.pop().map(|(id,)| id))
    }

    /// The latest of the entries with these ids, as many as fit.
    pub fn read(&self, chat: &str, ids: Range<i64>) -> Result<Excerpt> {
        let previous = "SELECT id, entry FROM browser_entries
            WHERE chat = ? AND id >= ? AND id < ? ORDER BY id DESC LIMIT 1";
        let mut excerpt = Excerpt {
            entries: Vec::new(),
            is_cut: false,
        };
        let mut end = ids.end;
        let mut bytes = 0;
        while let Some(row) = self.db.rows(previous, (chat, ids.start, end))?.pop() {
            if excerpt.entries.len() == MAX_ENTRIES || bytes >= ENOUGH_BYTES {
                excerpt.is_cut = true;
                break;
            }
            let (id, json): (i64, String) = row;
            let mut entry: Map<String, Value> =
                serde_json::from_str(&json).context("this conversation is damaged. Delete it")?;
            entry.insert("id".into(), id.into());
            excerpt.entries.push(entry.into());
            (end, bytes) = (id, bytes + json.len());
        }
        excerpt.entries.reverse();
        Ok(excerpt)
    }

    fn insert(&self, chat: &str, posted_id: Option<&str>, entry: &Entry) -> Result<()> {
        self.db.execute(
            "INSERT OR IGNORE INTO browser_chats (id, title) VALUES (?1, ?1)",
            [chat],
        )?;
        if let Entry::User { text, files } = entry {
            let first_file = files.first().map_or("", |file| name_in(&file.path));
            let title = one_line(
                if text.is_empty() { first_file } else { text },
                MAX_TITLE_CHARS,
            );
            let sql =
                "UPDATE browser_chats SET title = ?, is_named = ? WHERE id = ? AND NOT is_named";
            self.db.execute(sql, (title, gives_a_task(text), chat))?;
        }
        let sql = "INSERT INTO browser_entries (chat, posted_id, entry) VALUES (?, ?, ?)";
        let id = self
            .db
            .insert(sql, (chat, posted_id, serde_json::to_string(entry)?))?;
        self.db
            .execute("UPDATE browser_chats SET last = ? WHERE id = ?", (id, chat))?;
        Ok(())
    }
}

fn listed(
    (id, title, last, folder, is_planning): (String, String, i64, Option<String>, bool),
) -> Listed {
    Listed {
        id,
        title,
        last,
        folder,
        is_planning,
    }
}

/// The first message that gives a task is the title. A command such as `/help` is one only until then.
fn gives_a_task(text: &str) -> bool {
    match text.split_once(char::is_whitespace) {
        Some(("/plan" | "/skill" | "/agent", rest)) => !["on", "off", "go"].contains(&rest.trim()),
        _ => !text.starts_with('/'),
    }
}
