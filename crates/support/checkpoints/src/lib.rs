//! Keeps what a piece of work changes in a workspace, so that it can be shown, taken back and
//! brought back again. The files are scanned before the work and after it, and each content is
//! stored once, by its hash.
//!
//! * This file: what a caller sees.
//! * `entry`: what is known of one path.
//! * `folders`, `scan` and `list`: reaching a folder, reading one path, and listing them all.
//! * `record` and `work`: the scans around a piece of work, and whose doing each change is.
//! * `pulse` and `locks`: knowing when work was cut off, and taking turns with other agents.
//! * `history`, `restore` and `put`: which turn is next, what becomes of each path, and doing that.
//! * `overwritten`: the versions of a file that came and went within one turn.
//! * `show`: a change as people read it.
//! * `tables` and `tidy`: the database, and keeping it small.

mod entry;
mod folders;
mod history;
mod list;
mod locks;
mod overwritten;
mod pulse;
mod put;
mod record;
mod restore;
mod scan;
mod show;
mod tables;
#[cfg(test)]
mod tests;
mod tidy;
mod work;

pub use restore::Fate;

use anyhow::{Context, Result};
use entry::{Difference, Files};
use locks::Lock;
use restore::Restorer;
use scan::Scanner;
use secrets::own_files::{STORE, protect_home};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use tables::Tables;
use tasks::in_background;
use workspace_files::{Change, Workspace};

#[derive(Clone, Copy)]
struct Limits {
    file_bytes: u64,
    /// These three are for one scan of a workspace.
    entries: usize,
    ignored_entries: usize,
    workspace_bytes: u64,
    /// These three are for the turns that one workspace has on record.
    turns: u32,
    history_bytes: u64,
    guest_bytes: u64,
    /// For all of the owner's workspaces together, and again for all of the guests'.
    account_bytes: u64,
}

const LIMITS: Limits = Limits {
    file_bytes: workspace_files::MAX_EDIT_BYTES,
    entries: 50_000,
    ignored_entries: 10_000,
    workspace_bytes: 256 << 20,
    turns: 100,
    history_bytes: 512 << 20,
    guest_bytes: 64 << 20,
    account_bytes: 1 << 30,
};

/// As after `gzip` on a large file.
const MAY_BE_ALL: &str = "It deleted something that has no copy. One of its new files may be all \
                          that is left of that.";
const UNDER_WAY: &str = "another turn is changing files in this workspace. Wait for it to end, or \
                         stop it, and try again";

/// What a piece of work may change.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum Scope {
    /// By its path from the workspace, with the hash of what it is to hold if that is known.
    File {
        path: String,
        hash: Option<String>,
    },
    Workspace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

/// Records work under the turn that was last started. A clone records under the same turn.
#[derive(Clone)]
pub struct Journal {
    folder: PathBuf,
    limits: Limits,
    is_guests: bool,
    turn: String,
    session: String,
    audience: Option<String>,
    title: String,
    open_turn: Weak<Mutex<Option<Lock>>>,
}

/// Keep this until the turn ends. From its first change until then, nobody else can undo or redo
/// anything in its workspace.
#[must_use]
pub struct OpenTurn(Arc<Mutex<Option<Lock>>>);

/// Work that has begun. If this is dropped, the next use of the journal takes it for cut off.
pub struct Recording(record::Begun);

/// What one turn changed, made ready for a step in one direction.
#[derive(Clone)]
pub struct Checkpoint {
    /// No other turn has this id.
    pub turn: String,
    pub session: String,
    pub title: String,
    /// In local time.
    pub when: String,
    /// What the record lacks, in sentences. It is empty if nothing.
    pub gap: String,
    /// Lines that name the later turns, which an undo leaves as they are.
    pub passed_over: String,
    pub direction: Direction,
    /// Each path, with what would become of it if the step were taken now.
    pub files: Vec<(String, Fate)>,
    root: PathBuf,
    moment: i64,
    differences: Vec<Difference>,
}

impl Journal {
    /// Nothing is stored in `home` until something is recorded.
    pub fn new(home: &Path) -> Self {
        let mut journal = Self {
            folder: home.join("undo"),
            limits: LIMITS,
            is_guests: false,
            turn: String::new(),
            session: String::new(),
            audience: None,
            title: String::new(),
            open_turn: Weak::new(),
        };
        protect_home(&journal.folder);
        _ = journal.start_turn("", "");
        journal
    }

    /// A guest has less room, and can't take the owner's.
    pub fn for_a_guest(&self) -> Self {
        Self { is_guests: true, ..self.clone() }
    }

    pub fn start_turn(&mut self, session: &str, title: &str) -> OpenTurn {
        self.turn = format!("{:016x}", fastrand::u64(..));
        self.session = session.into();
        self.title = text::one_line(title, 60);
        let open_turn = OpenTurn(Arc::default());
        self.open_turn = Arc::downgrade(&open_turn.0);
        open_turn
    }

    /// For a job. The `session` that gets its report takes its turns for its own.
    pub fn report_to(&mut self, session: Option<String>) {
        self.audience = session;
    }

    /// What has no copy within `scope`, so that no undo could bring it back. It is an error if work
    /// there would get no checkpoint at all. This takes a listing, and stores nothing. Work that
    /// `is_confined` can change neither a secret nor `.git`, so those are then not named.
    pub async fn left_out(
        &self,
        workspace: &Workspace,
        scope: Scope,
        is_confined: bool,
    ) -> Result<Vec<String>> {
        let journal = self.clone();
        let root = workspace.root().to_owned();
        in_background(move |_| {
            let known = match journal.is_unused() {
                true => Files::new(),
                false => Tables::open(&journal.folder)?.files(&root, &scope)?,
            };
            let scanner = Scanner::new(&root, journal.limits);
            let listing = list::list(&scanner, &scope, &known, false)?;
            anyhow::ensure!(!listing.is_too_large, journal.limits.describe_excess());
            Ok(show::left_out(&listing, &scope, &scanner, is_confined))
        })
        .await
    }

    /// Call before work that may change files.
    pub async fn begin(&self, workspace: &Workspace, scope: Scope) -> Result<Recording> {
        let journal = self.clone();
        let root = workspace.root().to_owned();
        in_background(move |waiter| record::begin(journal, root, scope, &waiter).map(Recording))
            .await
    }

    /// The turn that a step in `direction` would take: one of `session`'s, or else the workspace's.
    pub async fn next(
        &self,
        workspace: &Workspace,
        session: &str,
        direction: Direction,
    ) -> Result<Option<Checkpoint>> {
        if self.is_unused() {
            return Ok(None);
        }
        let root = workspace.root().to_owned();
        let session = session.to_owned();
        self.with_tables(move |tables, journal| {
            let _scanning = locks::for_a_scan(&journal.folder, &root)?;
            record::finish_cut_off(tables, journal, &root)?;
            let Some(mut checkpoint) = history::next(tables, &root, &session, direction)? else {
                return Ok(None);
            };
            checkpoint.files = Restorer::new(&checkpoint, tables, journal.limits).foresee();
            if checkpoint.may_remove_all_that_is_left() {
                checkpoint.gap = format!("{} {MAY_BE_ALL}", checkpoint.gap).trim().to_owned();
            }
            Ok(Some(checkpoint))
        })
        .await
    }

    /// A unified diff of each file, or a line on why there is none.
    pub async fn diffs(&self, checkpoint: &Checkpoint) -> Result<Vec<String>> {
        let checkpoint = checkpoint.clone();
        self.with_tables(move |tables, journal| {
            let scanner = Scanner::new(&checkpoint.root, journal.limits);
            show::diffs(tables, &checkpoint.differences, &scanner)
        })
        .await
    }

    /// An error if another turn is under way, since a step would then take half of it, or be taken
    /// for its work. [`Journal::restore`] checks this too, but only after the user has been asked.
    pub fn check_alone(&self, workspace: &Workspace) -> Result<()> {
        if self.is_unused() { Ok(()) } else { self.lock_out_turns(workspace.root()).map(drop) }
    }

    /// Takes the step for `session`, and says what became of each path. If one has failed, the turn
    /// stays the next.
    pub async fn restore(
        &self,
        checkpoint: &Checkpoint,
        session: &str,
    ) -> Result<Vec<(String, Fate)>> {
        let checkpoint = checkpoint.clone();
        let session = session.to_owned();
        self.with_tables(move |tables, journal| {
            let _alone = journal.lock_out_turns(&checkpoint.root)?;
            let _scanning = locks::for_a_scan(&journal.folder, &checkpoint.root)?;
            record::finish_cut_off(tables, journal, &checkpoint.root)?;
            let _contents = locks::for_using_contents(&journal.folder)?;
            history::start(tables, &checkpoint, &session)?;
            let fates = Restorer::new(&checkpoint, tables, journal.limits).restore()?;
            if !fates.iter().any(|(_, fate)| matches!(fate, Fate::Failed(_))) {
                history::finish(tables, &checkpoint)?;
            }
            Ok(fates)
        })
        .await
    }

    /// Writes out the versions that came and went within the turn that is `next` to be undone, or within
    /// a later one that left nothing to undo. Returns their folder, unless there are none.
    pub async fn copy_out_overwritten(
        &self,
        workspace: &Workspace,
        next: Option<&Checkpoint>,
    ) -> Result<Option<PathBuf>> {
        if self.is_unused() {
            return Ok(None);
        }
        let root = workspace.root().to_owned();
        let turn = next.map(|checkpoint| checkpoint.turn.clone());
        self.with_tables(move |tables, journal| {
            overwritten::copy_out(tables, &journal.folder, &root, turn.as_deref())
        })
        .await
    }

    /// Deletes a session's turns, and the contents that only they needed.
    pub async fn forget(&self, session: &str) -> Result<()> {
        if self.is_unused() {
            return Ok(());
        }
        let session = session.to_owned();
        self.with_tables(move |tables, journal| tidy::forget_session(tables, journal, &session))
            .await
    }

    fn is_unused(&self) -> bool {
        !self.folder.join(STORE).exists()
    }

    fn lock_turn(&self, root: &Path) -> Result<OpenTurn> {
        let open_turn = OpenTurn(self.open_turn.upgrade().unwrap_or_default());
        if open_turn.lock().is_none() {
            let lock = locks::for_a_turn(&self.folder, root)?;
            *open_turn.lock() = Some(lock);
        }
        Ok(open_turn)
    }

    /// A turn may undo itself, so its own share of the lock is given up first.
    fn lock_out_turns(&self, root: &Path) -> Result<Lock> {
        if let Some(own) = self.open_turn.upgrade() {
            OpenTurn(own).lock().take();
        }
        locks::for_an_undo(&self.folder, root)?.context(UNDER_WAY)
    }

    async fn with_tables<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tables, &Journal) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let journal = self.clone();
        in_background(move |_| work(&Tables::open(&journal.folder)?, &journal)).await
    }
}

impl Limits {
    fn describe_excess(&self) -> String {
        let room = text::size(self.workspace_bytes as usize);
        format!("the workspace is over {} files or {room}", self.entries)
    }
}

impl OpenTurn {
    fn lock(&self) -> MutexGuard<'_, Option<Lock>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Recording {
    /// Call after the work, however it has ended.
    pub async fn end(self) -> Result<()> {
        in_background(move |_| record::end(self.0)).await
    }
}

impl Checkpoint {
    fn may_remove_all_that_is_left(&self) -> bool {
        let is_lost = |(difference, (_, fate)): (&Difference, &(String, Fate))| {
            difference.after.is_none() && matches!(fate, Fate::LeftOut(_))
        };
        let removes = self.files.iter().any(|(_, fate)| *fate == Fate::Deleted);
        removes && self.differences.iter().zip(&self.files).any(is_lost)
    }
}

impl Scope {
    pub fn of(change: &Change) -> Self {
        Self::File { path: change.path().to_owned(), hash: Some(entry::hash(change.new_content())) }
    }
}
