//! When this process has had background commands in each folder. Whoever watches the files there needs
//! to know, whichever conversation the commands belong to.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

#[derive(Clone, Default)]
pub struct Activity {
    /// When each of those that are running began.
    pub running: Vec<Instant>,
    pub last_end: Option<Instant>,
}

impl Activity {
    pub fn in_folder(folder: &Path) -> Self {
        by_folder().get(folder).cloned().unwrap_or_default()
    }
}

/// Held while a command runs.
pub(crate) struct Active(PathBuf, Instant);

impl Active {
    pub fn begin(folder: &Path) -> Self {
        let now = Instant::now();
        by_folder()
            .entry(folder.into())
            .or_default()
            .running
            .push(now);
        Self(folder.into(), now)
    }
}

impl Drop for Active {
    fn drop(&mut self) {
        if let Some(activity) = by_folder().get_mut(&self.0) {
            activity.running.retain(|began| *began != self.1);
            activity.last_end = Some(Instant::now());
        }
    }
}

fn by_folder() -> MutexGuard<'static, BTreeMap<PathBuf, Activity>> {
    static ALL: Mutex<BTreeMap<PathBuf, Activity>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}
