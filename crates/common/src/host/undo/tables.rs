//! A database of its own, so that it can be large, and be deleted, without harm to the sessions.

use super::scan::{Entry, Files, Why, path_from};
use super::{Checkpoint, Journal, Scope, pulse};
use crate::host::db::Db;
use crate::host::walk::is_ignore_file;
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A released migration is never edited: add another to the list.
const SCHEMA: &[&str] = &["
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
"];

const HAS_SOMETHING: &str =
    "(gap != '' OR EXISTS (SELECT 1 FROM differences WHERE turn = id AND counts))";
const EDITED_MEANWHILE: &str = "Someone else changed a file during this turn. Only what came after \
                                that is on record for it.";

/// `None` where there was nothing.
#[derive(Clone)]
pub struct Difference {
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Difference {
    /// A file that had a copy can be put back whatever it has grown into, unless that has no other.
    pub fn why_left_out(&self) -> Option<Why> {
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_ref().and_then(Entry::left_out));
        before.or(after.filter(|why| self.before.is_none() || *why == Why::Moved))
    }
}

pub struct Tables {
    pub db: Db,
}

impl Tables {
    pub fn open(folder: &Path) -> Result<Self> {
        let db = Db::open(folder)?;
        db.migrate("checkpoints", SCHEMA)?;
        Ok(Self { db })
    }

    pub fn add_contents(&self, contents: &[(String, Vec<u8>)]) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO contents VALUES (?, ?)";
        let add = |(hash, bytes): &(String, Vec<u8>)| self.db.execute(sql, (hash, bytes)).map(drop);
        self.db.transaction(|| contents.iter().try_for_each(add))
    }

    pub fn content(&self, hash: &str) -> Result<Vec<u8>> {
        let row = self.db.rows("SELECT bytes FROM contents WHERE hash = ?", [hash])?.pop();
        row.map(|(bytes,)| bytes).context("its copy is gone")
    }

    pub fn files(&self, root: &Path, scope: &Scope) -> Result<Files> {
        let sql = "SELECT path, entry FROM files WHERE workspace = ?";
        let mut rows: Vec<(Vec<u8>, String)> = Vec::new();
        match scope {
            Scope::Workspace => rows = self.db.rows(sql, [name(root)])?,
            Scope::File(file) => {
                for path in Path::new(file).ancestors() {
                    rows.extend(
                        self.db.rows(&format!("{sql} AND path = ?"), (name(root), key(path)))?,
                    );
                }
            }
        }
        rows.into_iter().map(|(path, json)| Ok((path_from(path), parse(&json)?))).collect()
    }

    pub fn replace_files(&self, root: &Path, old: &Files, new: &Files) -> Result<()> {
        for path in old.keys().filter(|path| !new.contains_key(*path)) {
            let sql = "DELETE FROM files WHERE workspace = ? AND path = ?";
            self.db.execute(sql, (name(root), key(path)))?;
        }
        for (path, entry) in new.iter().filter(|(path, entry)| old.get(*path) != Some(entry)) {
            let row = (name(root), key(path), serde_json::to_string(entry)?);
            self.db.execute("REPLACE INTO files VALUES (?, ?, ?)", row)?;
        }
        Ok(())
    }

    /// Whether it is new.
    pub fn add_turn(&self, journal: &Journal, root: &Path) -> Result<bool> {
        let sql = "INSERT OR IGNORE INTO turns (id, workspace, session, title) VALUES (?, ?, ?, ?)";
        Ok(self.db.execute(sql, (&journal.turn, name(root), &journal.session, &journal.title))? > 0)
    }

    pub fn note_gap(&self, turn: &str, gap: &str) -> Result<()> {
        let sql =
            "UPDATE turns SET gap = trim(gap || ' ' || ?1) WHERE id = ?2 AND NOT instr(gap, ?1)";
        self.db.execute(sql, (gap, turn)).map(drop)
    }

    pub fn set_running(&self, turn: &str, work: Option<(&Scope, SystemTime)>) -> Result<()> {
        let json = work.map(|work| serde_json::to_string(&work)).transpose()?;
        self.db.execute("UPDATE turns SET running = ? WHERE id = ?", (json, turn)).map(drop)
    }

    pub fn running(&self, root: &Path) -> Result<Vec<(String, Scope, SystemTime)>> {
        let sql = "SELECT id, running FROM turns WHERE workspace = ? AND running IS NOT NULL";
        let rows: Vec<(String, String)> = self.db.rows(sql, [name(root)])?;
        let work = |(turn, json): (String, String)| {
            parse(&json).map(|(scope, start)| (turn, scope, start))
        };
        rows.into_iter().map(work).collect()
    }

    /// Two changes to a file in one turn become one, unless someone else changed it in between.
    /// Then an undo goes back only as far as their version.
    pub fn add_difference(
        &self,
        turn: &str,
        mut new: Difference,
        by_a_command: bool,
    ) -> Result<()> {
        let path = key(&new.path);
        let sql = "DELETE FROM differences WHERE turn = ? AND path = ? RETURNING before, after";
        if let Some((before, after)) = self.db.rows::<(String, String)>(sql, (turn, &path))?.pop() {
            if are_alike(&parse(&after)?, &new.before) {
                new.before = parse(&before)?;
            } else {
                self.note_gap(turn, EDITED_MEANWHILE)?;
            }
        }
        if !are_alike(&new.before, &new.after) {
            // Such as the `__pycache__` that a test run leaves.
            let is_ignored = new.after.as_ref().and_then(Entry::left_out) == Some(Why::Ignored);
            let is_a_by_product = by_a_command && is_ignored && new.before.is_none();
            let sides = (serde_json::to_string(&new.before)?, serde_json::to_string(&new.after)?);
            let sql = "INSERT INTO differences VALUES (?, ?, ?, ?, ?)";
            self.db.execute(sql, (turn, path, sides.0, sides.1, !is_a_by_product))?;
        }
        Ok(())
    }

    pub fn has_changed_ignore_files(&self, turn: &str) -> Result<bool> {
        let paths = self.db.rows("SELECT path FROM differences WHERE turn = ?", [turn])?;
        let mut paths = paths.into_iter().map(|(path,)| path_from(path));
        Ok(paths.any(|path| is_ignore_file(&path)))
    }

    pub fn latest(&self, root: &Path, session: &str) -> Result<Option<Checkpoint>> {
        let sql = format!(
            "SELECT id, session, title, strftime('%F %R', created, 'unixepoch', 'localtime'), gap
             FROM turns WHERE workspace = ? AND running IS NULL AND {HAS_SOMETHING}
             ORDER BY session = ? DESC, number DESC LIMIT 1"
        );
        let row = self.db.rows(&sql, (name(root), session))?.pop();
        let Some((turn, session, title, when, gap)) = row else { return Ok(None) };
        let sql = "SELECT path, before, after FROM differences WHERE turn = ? ORDER BY path";
        let mut differences = Vec::new();
        for (path, before, after) in self.db.rows::<(_, String, String)>(sql, [&turn])? {
            let (path, before, after) = (path_from(path), parse(&before)?, parse(&after)?);
            differences.push(Difference { path, before, after });
        }
        let (root, files) = (root.to_owned(), Vec::new());
        Ok(Some(Checkpoint { session, title, when, gap, files, turn, root, differences }))
    }

    pub fn forget_turn(&self, turn: &str) -> Result<()> {
        self.db.execute("DELETE FROM turns WHERE id = ?", [turn]).map(drop)
    }

    pub fn forget_session(&self, session: &str, journal: &Journal) -> Result<()> {
        self.db.transaction(|| {
            self.db.execute("DELETE FROM turns WHERE session = ?", [session])?;
            self.when_alone(journal, || self.sweep())
        })
    }

    pub fn is_over_the_limit(&self, journal: &Journal) -> Result<bool> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let used = self.db.rows::<(i64,)>(sql, ())?.pop();
        Ok(used.is_some_and(|(bytes,)| bytes as u64 > journal.limits.stored_bytes))
    }

    /// The oldest turns go first, wherever they are. The present one never does.
    pub fn tidy(&self, journal: &Journal, root: &Path) -> Result<()> {
        let (turn, most) = (&journal.turn, journal.limits.turns);
        let old = format!(
            "DELETE FROM turns WHERE workspace = ?1 AND id != ?2 AND running IS NULL AND number NOT IN
             (SELECT number FROM turns WHERE workspace = ?1 AND {HAS_SOMETHING}
              ORDER BY number DESC LIMIT ?3 - 1)"
        );
        let oldest =
            "DELETE FROM turns WHERE number = (SELECT min(number) FROM turns WHERE id != ?)";
        self.db.transaction(|| {
            self.when_alone(journal, || {
                self.db.execute(&old, (name(root), turn, most))?;
                self.sweep()?;
                while self.is_over_the_limit(journal)? && self.db.execute(oldest, [turn])? > 0 {
                    self.sweep()?;
                }
                Ok(())
            })
        })
    }

    /// Work that is under way needs contents that no row names yet. So deleting waits for another time.
    fn when_alone(&self, journal: &Journal, delete: impl FnOnce() -> Result<()>) -> Result<()> {
        if pulse::others_are_beating(&journal.folder, &journal.turn) { Ok(()) } else { delete() }
    }

    /// Deletes what no turn needs.
    fn sweep(&self) -> Result<()> {
        self.db.execute(
            "DELETE FROM files WHERE workspace NOT IN (SELECT workspace FROM turns)",
            (),
        )?;
        let sql = "WITH entries (json) AS (SELECT entry FROM files
                       UNION ALL SELECT before FROM differences UNION ALL SELECT after FROM differences)
                   DELETE FROM contents WHERE hash NOT IN
                       (SELECT coalesce(json ->> '$.version.hash', '') FROM entries)";
        self.db.execute(sql, ()).map(drop)
    }
}

pub fn are_alike(one: &Option<Entry>, other: &Option<Entry>) -> bool {
    one.as_ref().map(|it| &it.version) == other.as_ref().map(|it| &it.version)
}

fn name(root: &Path) -> String {
    root.to_string_lossy().into()
}

/// By its parts, since on Windows one path can be written with either slash.
fn key(path: &Path) -> Vec<u8> {
    PathBuf::from_iter(path).into_os_string().into_encoded_bytes()
}

fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).context("the checkpoints are damaged. Delete `undo` in AGENT_HOME")
}
