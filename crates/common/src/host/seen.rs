//! What each file said when it was last read, so that a write can't undo what came since.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[derive(Clone, Copy, Debug)]
struct Sighting {
    /// A hash of the text. `None` for a file that was not there.
    fingerprint: Option<u64>,
    /// Of a file that had changed, the first byte that has not been read again.
    unread_from: Option<usize>,
}

/// Clones share one record.
#[derive(Clone, Debug, Default)]
pub(super) struct Seen(Arc<Mutex<HashMap<PathBuf, Sighting>>>);

impl Seen {
    /// A record of its own, which starts as this one.
    pub fn copy(&self) -> Self {
        Self(Arc::new(self.files().clone().into()))
    }

    pub fn note(&self, real: &Path, text: Option<&str>) {
        let sighting = Sighting { fingerprint: text.map(fingerprint), unread_from: None };
        self.files().insert(real.into(), sighting);
    }

    /// A change may be anywhere in a file, so it counts as seen only when every page has been.
    pub fn note_page(&self, real: &Path, text: &str, page: Range<usize>) {
        let (fingerprint, mut files) = (Some(fingerprint(text)), self.files());
        let unread_from = match files.get(real) {
            None => None,
            Some(last) if last.fingerprint == fingerprint => last.unread_from,
            Some(_) => Some(0),
        };
        let unread_from = unread_from.map(|at| if page.contains(&at) { page.end } else { at });
        let unread_from = unread_from.filter(|at| *at < text.len());
        files.insert(real.into(), Sighting { fingerprint, unread_from });
    }

    /// Whether the file said `text` when it was last seen. `None` if it never was.
    pub fn matches(&self, real: &Path, text: &str) -> Option<bool> {
        let seen = *self.files().get(real)?;
        Some(seen.fingerprint == Some(fingerprint(text)) && seen.unread_from.is_none())
    }

    fn files(&self) -> MutexGuard<'_, HashMap<PathBuf, Sighting>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn fingerprint(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}
