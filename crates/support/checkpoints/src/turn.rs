//! The turn that work is recorded under.

use crate::entry::Files;
use crate::limits::{LIMITS, Limits};
use crate::locks::{self, Lock};
use anyhow::{Context, Result};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

const UNDER_WAY: &str = "another turn is changing files in this workspace. Wait for it to end, or \
                         stop it, and try again";

#[derive(Clone)]
pub struct Turn {
    /// Where the checkpoints are stored.
    pub folder: PathBuf,
    pub limits: Limits,
    pub is_guests: bool,
    pub began: Instant,
    pub id: String,
    pub session: String,
    pub audience: Option<String>,
    pub title: String,
    pub held: Weak<Mutex<Held>>,
}

/// Keep this until the turn ends. From its first change until then, nobody else can undo or redo
/// anything in its workspace.
#[must_use]
pub struct OpenTurn(Arc<Mutex<Held>>);

/// What a turn holds until it ends.
#[derive(Default)]
pub struct Held {
    lock: Option<Lock>,
    /// The workspace as this turn last scanned it. The database has the same, but is slow to read.
    pub last_scan: Option<Files>,
}

impl Turn {
    pub fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            limits: LIMITS,
            is_guests: false,
            began: Instant::now(),
            id: new_id(),
            session: String::new(),
            audience: None,
            title: String::new(),
            held: Weak::new(),
        }
    }

    /// Makes this the next turn.
    pub fn restart(&mut self, session: &str, title: &str) -> OpenTurn {
        self.id = new_id();
        self.began = Instant::now();
        self.session = session.into();
        self.title = text::one_line(title, 60);
        let open_turn = OpenTurn(Arc::default());
        self.held = Arc::downgrade(&open_turn.0);
        open_turn
    }

    pub fn lock(&self, root: &Path) -> Result<OpenTurn> {
        let open_turn = OpenTurn(self.held.upgrade().unwrap_or_default());
        if open_turn.held().lock.is_none() {
            let lock = locks::for_a_turn(&self.folder, root)?;
            open_turn.held().lock = Some(lock);
        }
        Ok(open_turn)
    }

    pub fn forget_last_scan(&self) {
        if let Some(held) = self.held.upgrade() {
            OpenTurn(held).held().last_scan = None;
        }
    }

    /// A turn may undo itself, so its own share of the lock is given up first.
    pub fn lock_out_others(&self, root: &Path) -> Result<Lock> {
        if let Some(held) = self.held.upgrade() {
            OpenTurn(held).held().lock = None;
        }
        locks::for_an_undo(&self.folder, root)?.context(UNDER_WAY)
    }
}

impl OpenTurn {
    pub(crate) fn held(&self) -> MutexGuard<'_, Held> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn new_id() -> String {
    format!("{:016x}", fastrand::u64(..))
}
