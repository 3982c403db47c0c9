//! Keeps what a piece of work changes in a workspace, so that it can be shown and taken back. The
//! files are scanned before the work and after it, and each content is stored once, by its hash.
//!
//! * This file: what a caller sees.
//! * `scan`: what a workspace holds.
//! * `record`: the two scans around a piece of work.
//! * `pulse`: knowing whether work is under way, or when it was cut off.
//! * `restore`: putting a file back.
//! * `show`: a change as people read it.
//! * `tables`: the database, and keeping it small.

mod pulse;
mod record;
mod restore;
mod scan;
mod show;
mod tables;
#[cfg(test)]
mod tests;

pub use restore::Fate;

use super::protected::{STORE, protect_home};
use super::{Change, Workspace, in_background, walk};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use tables::{Difference, Tables};

#[derive(Clone, Copy)]
struct Limits {
    file_bytes: u64,
    /// These three are for each workspace.
    entries: usize,
    workspace_bytes: u64,
    turns: u32,
    /// For all workspaces together.
    stored_bytes: u64,
}

const LIMITS: Limits = Limits {
    file_bytes: super::change::MAX_EDIT_BYTES,
    entries: 50_000,
    workspace_bytes: 256 << 20,
    turns: 100,
    stored_bytes: 1 << 30,
};

/// As after `gzip` on an ignored file.
const MAY_BE_ALL: &str = "It deleted something that has no copy. One of its new files may be all \
                          that is left of that.";

/// What a piece of work may change.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum Scope {
    /// By its path from the workspace.
    File(String),
    Workspace,
}

/// Records work under the turn that was last started. A clone records under the same turn.
#[derive(Clone)]
pub struct Journal {
    folder: PathBuf,
    limits: Limits,
    turn: String,
    session: String,
    title: String,
}

/// Work that has begun. If this is dropped, the next use of the journal takes it for cut off.
pub struct Recording(record::Begun);

/// What one turn changed.
pub struct Checkpoint {
    /// No other turn has this id.
    pub turn: String,
    pub session: String,
    pub title: String,
    /// In local time.
    pub when: String,
    /// What the record lacks, in sentences. It is empty if nothing.
    pub gap: String,
    /// Each path, with what would become of it if the turn were undone now.
    pub files: Vec<(String, Fate)>,
    root: PathBuf,
    differences: Vec<Difference>,
}

impl Journal {
    /// Nothing is stored in `home` until something is recorded.
    pub fn new(home: &Path) -> Self {
        let (folder, [turn, session, title]) = (home.join("undo"), Default::default());
        protect_home(&folder);
        let mut journal = Self { folder, limits: LIMITS, turn, session, title };
        journal.start_turn("", "");
        journal
    }

    pub fn start_turn(&mut self, session: &str, title: &str) {
        self.turn = format!("{:016x}", fastrand::u64(..));
        self.session = session.into();
        self.title = crate::text::one_line(title, 60);
    }

    /// Call before work that may change files.
    pub async fn begin(&self, workspace: &Workspace, scope: Scope) -> Result<Recording> {
        let (journal, root) = (self.clone(), workspace.root().to_owned());
        in_background(move |waiter| record::begin(journal, root, scope, &waiter).map(Recording))
            .await
    }

    /// The latest turn of `session` that changed something, or else the workspace's.
    pub async fn latest(&self, workspace: &Workspace, session: &str) -> Result<Option<Checkpoint>> {
        if self.is_unused() {
            return Ok(None);
        }
        let (root, session) = (workspace.root().to_owned(), session.to_owned());
        self.with_tables(move |tables, journal| {
            record::finish_cut_off(tables, journal, &root)?;
            let Some(mut checkpoint) = tables.latest(&root, &session)? else { return Ok(None) };
            checkpoint.files = restore::foresee(&root, &checkpoint.differences, journal.limits);
            let is_lost = |it: &Difference| it.after.is_none() && it.why_left_out().is_some();
            let removes = checkpoint.files.iter().any(|(_, fate)| *fate == Fate::Deleted);
            if removes && checkpoint.differences.iter().any(is_lost) {
                checkpoint.gap = format!("{} {MAY_BE_ALL}", checkpoint.gap).trim().to_owned();
            }
            Ok(Some(checkpoint))
        })
        .await
    }

    /// A unified diff of each file, or a line on why there is none.
    pub async fn diffs(&self, checkpoint: &Checkpoint) -> Result<Vec<String>> {
        let differences = checkpoint.differences.clone();
        self.with_tables(move |tables, _| show::diffs(tables, &differences)).await
    }

    /// Says what became of each path. The turn is forgotten, unless one of them has failed.
    pub async fn undo(&self, checkpoint: &Checkpoint) -> Result<Vec<(String, Fate)>> {
        let Checkpoint { turn, root, differences, .. } = checkpoint;
        let (turn, root, differences) = (turn.clone(), root.clone(), differences.clone());
        self.with_tables(move |tables, journal| {
            let fates = restore::all(tables, &root, &differences, journal.limits);
            if !fates.iter().any(|(_, fate)| matches!(fate, Fate::Failed(_))) {
                tables.forget_turn(&turn)?;
            }
            Ok(fates)
        })
        .await
    }

    /// Deletes a session's turns, and the contents that only they needed.
    pub async fn forget(&self, session: &str) -> Result<()> {
        if self.is_unused() {
            return Ok(());
        }
        let session = session.to_owned();
        self.with_tables(move |tables, journal| tables.forget_session(&session, journal)).await
    }

    fn is_unused(&self) -> bool {
        !self.folder.join(STORE).exists()
    }

    async fn with_tables<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tables, &Journal) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let journal = self.clone();
        in_background(move |_| work(&Tables::open(&journal.folder)?, &journal)).await
    }
}

impl Recording {
    /// Call after the work, however it has ended.
    pub async fn end(self) -> Result<()> {
        in_background(move |_| record::end(self.0)).await
    }
}

impl Change {
    /// Whether an ignore file names it, so that no copy of it is kept.
    pub fn is_ignored(&self) -> bool {
        let root = self.workspace.root();
        walk::first_ignored(root, &root.join(self.path())).is_some()
    }
}
