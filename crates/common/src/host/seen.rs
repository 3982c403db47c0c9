//! What each file said when it was last read, so that a write can't undo what came since.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A hash of the text. `None` for a file that was not there.
type Fingerprint = Option<u64>;

/// Clones share one record.
#[derive(Clone, Debug, Default)]
pub(super) struct Seen(Arc<Mutex<HashMap<PathBuf, Fingerprint>>>);

impl Seen {
    /// A record of its own, which starts as this one.
    pub fn copy(&self) -> Self {
        Self(Arc::new(self.files().clone().into()))
    }

    pub fn note(&self, real: &Path, text: Option<&str>) {
        self.files().insert(real.into(), text.map(fingerprint));
    }

    /// Whether the file said `text` when it was last seen. `None` if it never was.
    pub fn matches(&self, real: &Path, text: &str) -> Option<bool> {
        self.files().get(real).map(|seen| *seen == Some(fingerprint(text)))
    }

    fn files(&self) -> MutexGuard<'_, HashMap<PathBuf, Fingerprint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn fingerprint(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
