//! All that a caller can do. Each call does its work on another thread.

use crate::checkpoint::{Checkpoint, Direction, Fate};
use crate::entry::Files;
use crate::restore::Restorer;
use crate::scan::Scanner;
use crate::scope::Scope;
use crate::tables::Tables;
use crate::turn::{OpenTurn, Turn};
use crate::{company, history, list, locks, overwritten, record, show, tidy};
use anyhow::Result;
use secrets::own_files::{STORE, protect_home};
use secrets::search::ProgramRunning;
use std::path::{Path, PathBuf};
use tasks::in_background;
use workspace_files::Workspace;

/// As after `gzip` on a large file.
const MAY_BE_ALL: &str = "It deleted something that has no copy. One of its new files may be all \
                          that is left of that.";

/// Records work under the turn that was last started. A clone records under the same turn.
#[derive(Clone)]
pub struct Journal {
    pub(crate) turn: Turn,
}

/// Work that has begun. If this is dropped, the next use of the journal takes it for cut off.
pub struct Recording(record::Begun);

impl Journal {
    /// Nothing is stored in `home` until something is recorded.
    pub fn new(home: &Path) -> Self {
        let folder = home.join("undo");
        protect_home(&folder);
        Self {
            turn: Turn::new(folder),
        }
    }

    /// A guest has less room, and can't take the owner's.
    pub fn for_a_guest(&self) -> Self {
        Self {
            turn: Turn {
                is_guests: true,
                ..self.turn.clone()
            },
        }
    }

    pub fn start_turn(&mut self, session: &str, title: &str) -> OpenTurn {
        self.turn.restart(session, title)
    }

    /// For a job. The `session` that gets its report takes its turns for its own.
    pub fn report_to(&mut self, session: Option<String>) {
        self.turn.audience = session;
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
        let turn = self.turn.clone();
        let root = workspace.root().to_owned();
        let is_unused = self.is_unused();
        in_background(move |_| {
            let known = match is_unused {
                true => Files::new(),
                false => Tables::open(&turn.folder)?.files(&root, &scope)?,
            };
            let scanner = Scanner::new(&root, turn.limits);
            let listing = list::list(&scanner, &scope, &known, false)?;
            anyhow::ensure!(!listing.is_too_large, turn.limits.describe_excess());
            Ok(show::left_out(&listing, &scope, &scanner, is_confined))
        })
        .await
    }

    /// Call before work that may change files.
    pub async fn begin(&self, workspace: &Workspace, scope: Scope) -> Result<Recording> {
        let turn = self.turn.clone();
        let root = workspace.root().to_owned();
        in_background(move |waiter| record::begin(turn, root, scope, &waiter).map(Recording)).await
    }

    /// Keeps what background commands may have replaced since the last call. Call it before an undo.
    pub async fn catch_up(&self, workspace: &Workspace) -> Result<()> {
        let root = workspace.root().to_owned();
        if self.is_unused() || !company::has_been_about(&root) {
            return Ok(());
        }
        self.with_tables(move |tables, turn| record::catch_up(tables, turn, &root))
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
        self.with_tables(move |tables, turn| {
            secrets::search::forget();
            let _scanning = locks::for_a_scan(&turn.folder, &root)?;
            record::finish_cut_off(tables, turn, &root)?;
            let Some(mut checkpoint) = history::next(tables, &root, &session, direction)? else {
                return Ok(None);
            };
            checkpoint.files = Restorer::new(&checkpoint, tables, turn.limits).foresee();
            if checkpoint.may_remove_all_that_is_left() {
                checkpoint.missing_note = format!("{} {MAY_BE_ALL}", checkpoint.missing_note)
                    .trim()
                    .to_owned();
            }
            Ok(Some(checkpoint))
        })
        .await
    }

    /// A unified diff of each file, or a line on why there is none.
    pub async fn diffs(&self, checkpoint: &Checkpoint) -> Result<Vec<String>> {
        let checkpoint = checkpoint.clone();
        self.with_tables(move |tables, turn| {
            let scanner = Scanner::new(&checkpoint.root, turn.limits);
            show::diffs(tables, &checkpoint.differences, &scanner)
        })
        .await
    }

    /// An error if another turn is under way, since a step would then take half of it, or be taken
    /// for its work. [`Journal::restore`] checks this too, but only after the user has been asked.
    pub fn check_alone(&self, workspace: &Workspace) -> Result<()> {
        if self.is_unused() {
            Ok(())
        } else {
            self.turn.lock_out_others(workspace.root()).map(drop)
        }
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
        self.with_tables(move |tables, turn| {
            let _running = ProgramRunning::begin(); // it can bring back a link, as a command can
            let _alone = turn.lock_out_others(&checkpoint.root)?;
            let _scanning = locks::for_a_scan(&turn.folder, &checkpoint.root)?;
            record::finish_cut_off(tables, turn, &checkpoint.root)?;
            let _contents = locks::for_using_contents(&turn.folder)?;
            history::start(tables, &checkpoint, &session)?;
            let fates = Restorer::new(&checkpoint, tables, turn.limits).restore()?;
            if !fates
                .iter()
                .any(|(_, fate)| matches!(fate, Fate::Failed(_)))
            {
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
        let next = next.map(|checkpoint| checkpoint.turn.clone());
        self.with_tables(move |tables, turn| {
            overwritten::copy_out(tables, &turn.folder, &root, next.as_deref())
        })
        .await
    }

    /// Deletes a session's turns, and the contents that only they needed.
    pub async fn forget(&self, session: &str) -> Result<()> {
        if self.is_unused() {
            return Ok(());
        }
        let session = session.to_owned();
        self.with_tables(move |tables, turn| tidy::forget_session(tables, turn, &session))
            .await
    }

    fn is_unused(&self) -> bool {
        !self.turn.folder.join(STORE).exists()
    }

    async fn with_tables<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Tables, &Turn) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let turn = self.turn.clone();
        in_background(move |_| work(&Tables::open(&turn.folder)?, &turn)).await
    }
}

impl Recording {
    /// Call after the work, however it has ended.
    pub async fn end(self) -> Result<()> {
        in_background(move |_| record::end(self.0)).await
    }
}
