//! A database of its own, so that it can be large, and be deleted, without harm to the sessions.

use crate::entry::{Difference, Files, path_from};
use crate::heartbeat;
use crate::scope::Scope;
use crate::turn::Turn;
use crate::work::Work;
use anyhow::{Context, Result};
use database::Db;
use std::cell::Cell;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A released migration is never edited: add another to the list.
pub const SCHEMA: &[&str] = &[
    "
    CREATE TABLE contents (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);

    -- Each workspace as it was last scanned.
    CREATE TABLE files (
        workspace TEXT NOT NULL,
        path BLOB NOT NULL,
        entry TEXT NOT NULL,
        PRIMARY KEY (workspace, path)
    ) WITHOUT ROWID;

    CREATE TABLE turns (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        workspace TEXT NOT NULL,
        session TEXT NOT NULL,
        title TEXT NOT NULL,
        created INTEGER NOT NULL DEFAULT (unixepoch()),
        gap TEXT NOT NULL DEFAULT '',
        running TEXT -- the scope and the start of work that awaits its second scan
    );

    CREATE TABLE differences (
        turn TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
        path BLOB NOT NULL,
        before TEXT NOT NULL, -- an entry, or null
        after TEXT NOT NULL,
        counts INTEGER NOT NULL, -- false for a by-product, which alone makes no turn worth showing
        PRIMARY KEY (turn, path)
    );
",
    "
    -- Highest for the turn that was last worked on, undone or redone.
    ALTER TABLE turns ADD COLUMN moment INTEGER NOT NULL DEFAULT 0;
    UPDATE turns SET moment = number;
    -- For a job's turn, the session that gets its report.
    ALTER TABLE turns ADD COLUMN audience TEXT;
    ALTER TABLE turns ADD COLUMN is_guests INTEGER NOT NULL DEFAULT false;
    ALTER TABLE turns ADD COLUMN was_rescanned INTEGER NOT NULL DEFAULT false;
    ALTER TABLE turns ADD COLUMN is_undone INTEGER NOT NULL DEFAULT false;
    ALTER TABLE turns ADD COLUMN undone_by TEXT; -- a session

    -- Set before an undo touches the path, and cleared once a redo has brought it back.
    ALTER TABLE differences ADD COLUMN is_taken INTEGER NOT NULL DEFAULT false;
    -- Its turn's moment when it was recorded.
    ALTER TABLE differences ADD COLUMN recorded INTEGER NOT NULL DEFAULT 0;
    -- Whether it was found after a command, and so may be the user's.
    ALTER TABLE differences ADD COLUMN by_command INTEGER NOT NULL DEFAULT false;

    CREATE TABLE overwritten (
        turn TEXT NOT NULL REFERENCES turns (id) ON DELETE CASCADE,
        path BLOB NOT NULL,
        entry TEXT NOT NULL,
        total_bytes INTEGER NOT NULL
    );
    CREATE INDEX overwritten_by_turn ON overwritten (turn, total_bytes);

    UPDATE turns
    SET running = json_set(running, '$[0].File', json_object('path', running ->> '$[0].File'))
    WHERE json_type(running, '$[0].File') = 'text';
",
];

/// A part of its own, so that a release that knows nothing of it can still open the database.
const COMPANY: &[&str] = &["
    -- Whether a background command of an earlier turn has run during this one.
    ALTER TABLE turns ADD COLUMN has_company INTEGER NOT NULL DEFAULT false;
"];

/// These two are conditions on a row of `turns`.
pub const HAS_SOMETHING: &str =
    "(gap != '' OR EXISTS (SELECT 1 FROM differences WHERE turn = id AND counts))";
pub const CAN_BE_REDONE: &str =
    "(is_undone OR EXISTS (SELECT 1 FROM differences WHERE turn = id AND is_taken))";
pub const NEXT_MOMENT: &str = "(SELECT coalesce(max(moment), 0) + 1 FROM turns)";

pub struct Tables {
    pub db: Db,
    bytes_added: Cell<usize>,
}

impl Tables {
    pub fn open(folder: &Path) -> Result<Self> {
        let db = Db::open(folder)?;
        db.migrate("checkpoints", SCHEMA)?;
        db.migrate("company", COMPANY)?;
        Ok(Self {
            db,
            bytes_added: Cell::new(0),
        })
    }

    /// Each is a hash and its bytes.
    pub fn add_contents(&self, contents: &[(String, Vec<u8>)]) -> Result<()> {
        let add = |(hash, bytes): &(String, Vec<u8>)| self.add_content(hash, bytes);
        self.db.transaction(|| contents.iter().try_for_each(add))
    }

    pub fn add_content(&self, hash: &str, bytes: &[u8]) -> Result<()> {
        let rows = self.db.execute(
            "INSERT OR IGNORE INTO contents VALUES (?, ?)",
            (hash, bytes),
        )?;
        self.bytes_added.update(|sum| sum + rows * bytes.len());
        Ok(())
    }

    /// Since these tables were opened.
    pub fn bytes_added(&self) -> usize {
        self.bytes_added.get()
    }

    pub fn content(&self, hash: &str) -> Result<Vec<u8>> {
        let row = self
            .db
            .rows("SELECT bytes FROM contents WHERE hash = ?", [hash])?
            .pop();
        row.map(|(bytes,)| bytes).context("its copy is gone")
    }

    pub fn files(&self, root: &Path, scope: &Scope) -> Result<Files> {
        let sql = "SELECT path, entry FROM files WHERE workspace = ?";
        let mut rows: Vec<(Vec<u8>, String)> = Vec::new();
        match scope {
            Scope::Workspace => rows = self.db.rows(sql, [name(root)])?,
            Scope::File { path: file, .. } => {
                let sql = format!("{sql} AND path = ?");
                for path in Path::new(file).ancestors() {
                    rows.extend(self.db.rows(&sql, (name(root), key(path)))?);
                }
            }
        }
        rows.into_iter()
            .map(|(path, json)| Ok((path_from(path), parse(&json)?)))
            .collect()
    }

    pub fn update_files(&self, root: &Path, updates: &[Difference]) -> Result<()> {
        for Difference { path, after, .. } in updates {
            match after {
                Some(entry) => {
                    let row = (name(root), key(path), serde_json::to_string(entry)?);
                    self.db
                        .execute("REPLACE INTO files VALUES (?, ?, ?)", row)?
                }
                None => {
                    let sql = "DELETE FROM files WHERE workspace = ? AND path = ?";
                    self.db.execute(sql, (name(root), key(path)))?
                }
            };
        }
        Ok(())
    }

    /// Whether it is new.
    pub fn add_turn(&self, turn: &Turn, root: &Path) -> Result<bool> {
        let Turn {
            id,
            session,
            title,
            audience,
            is_guests,
            ..
        } = turn;
        let sql = format!(
            "INSERT OR IGNORE INTO turns (id, workspace, session, title, audience, is_guests, moment)
             VALUES (?, ?, ?, ?, ?, ?, {NEXT_MOMENT})"
        );
        Ok(self
            .db
            .execute(&sql, (id, name(root), session, title, audience, is_guests))?
            > 0)
    }

    pub fn note_gap(&self, turn: &str, gap: &str) -> Result<()> {
        let sql =
            "UPDATE turns SET gap = trim(gap || ' ' || ?1) WHERE id = ?2 AND NOT instr(gap, ?1)";
        self.db.execute(sql, (gap, turn)).map(drop)
    }

    /// Tells each of the workspace's turns that its own last scan is out of date.
    pub fn note_scan(&self, root: &Path) -> Result<()> {
        let sql = "UPDATE turns SET was_rescanned = true WHERE workspace = ? AND NOT was_rescanned";
        self.db.execute(sql, [name(root)]).map(drop)
    }

    /// Whether `turn` is on record, and no other has scanned its workspace since it did.
    pub fn has_the_last_scan(&self, turn: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM turns WHERE id = ? AND NOT was_rescanned";
        Ok(!self.db.rows::<(i64,)>(sql, [turn])?.is_empty())
    }

    /// Call after each scan that `turn` takes.
    pub fn set_running(&self, turn: &str, work: Option<(&Scope, SystemTime)>) -> Result<()> {
        let json = work.map(|work| serde_json::to_string(&work)).transpose()?;
        let sql = format!(
            "UPDATE turns SET running = ?, was_rescanned = false, moment = {NEXT_MOMENT} WHERE id = ?"
        );
        self.db.execute(&sql, (json, turn)).map(drop)
    }

    /// The latest to begin comes first. `folder` has their heartbeats.
    pub fn running(&self, root: &Path, folder: &Path) -> Result<Vec<Work>> {
        let sql = "SELECT id, running FROM turns
                   WHERE workspace = ? AND running IS NOT NULL ORDER BY moment DESC";
        let rows: Vec<(String, String)> = self.db.rows(sql, [name(root)])?;
        let mut works = Vec::new();
        for (turn, json) in rows {
            let (scope, started) = parse(&json)?;
            let cut_off_at = heartbeat::cut_off_at(folder, &turn);
            works.push(Work {
                turn,
                scope,
                started,
                cut_off_at,
            });
        }
        Ok(works)
    }
}

pub fn name(root: &Path) -> String {
    root.to_string_lossy().into()
}

/// By its parts, since on Windows one path can be written with either slash.
pub fn key(path: &Path) -> Vec<u8> {
    PathBuf::from_iter(path)
        .into_os_string()
        .into_encoded_bytes()
}

pub fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).context("the checkpoints are damaged. Delete `undo` in AGENT_HOME")
}
