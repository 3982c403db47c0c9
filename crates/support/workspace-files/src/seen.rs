//! What the model has seen of each file, so that a write can't lose what it has not seen.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How much the model knows of a file as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Knowledge {
    /// It has read none of it, so it can't take a part for the whole.
    Unread,
    Part,
    Whole,
    /// Someone else has changed the file since the model read or changed it.
    Stale,
}

#[derive(Clone, Debug)]
struct Sighting {
    /// A hash of the text. `None` for a file that was not there.
    fingerprint: Option<u64>,
    /// Of that text, so it is never `Stale`.
    knowledge: Knowledge,
    /// The bytes of that text that have been shown.
    pages: Vec<Range<usize>>,
    /// Whether all of that text came from the model.
    is_written: bool,
}

/// Clones share one record.
#[derive(Clone, Debug, Default)]
pub(crate) struct Seen(Arc<Mutex<HashMap<PathBuf, Sighting>>>);

impl Seen {
    /// A record of its own, for another conversation. That one has not been shown the files.
    pub fn copy(&self) -> Self {
        let copy = Self(Arc::new(self.files().clone().into()));
        copy.forget_whole_reads();
        copy
    }

    /// `text` is `None` for a file that is not there.
    pub fn note(&self, real: &Path, text: Option<&str>, knowledge: Knowledge) {
        let fingerprint = text.map(fingerprint);
        let sighting = Sighting {
            fingerprint,
            knowledge,
            pages: Vec::new(),
            is_written: false,
        };
        self.files().insert(real.into(), sighting);
    }

    /// Says of the text that was just noted that all of it came from the model.
    pub fn note_as_written(&self, real: &Path) {
        self.files()
            .entry(real.into())
            .and_modify(|sighting| sighting.is_written = true);
    }

    /// Whether the file holds just what the model wrote. `bytes` reads it.
    pub fn is_as_written(&self, real: &Path, bytes: impl FnOnce() -> Vec<u8>) -> bool {
        let written = self
            .files()
            .get(real)
            .filter(|it| it.is_written)
            .map(|it| it.fingerprint);
        written.is_some_and(|it| it == Some(fingerprint(&text::decode(&bytes()))))
    }

    /// The pages may come in any order. The file counts as seen when they leave no gap.
    pub fn note_page(&self, real: &Path, text: &str, page: Range<usize>) {
        let fingerprint = Some(fingerprint(text));
        let mut files = self.files();
        let mut pages = vec![page];
        match files
            .get(real)
            .filter(|last| last.fingerprint == fingerprint)
        {
            Some(last) if last.knowledge == Knowledge::Whole => return,
            Some(last) => pages.extend(last.pages.iter().cloned()),
            None => {}
        }
        pages.sort_by_key(|page| page.start);
        let mut first_gap = 0;
        for page in &pages {
            if page.start <= first_gap {
                first_gap = first_gap.max(page.end);
            }
        }
        let knowledge = if first_gap >= text.len() {
            Knowledge::Whole
        } else {
            Knowledge::Part
        };
        files.insert(
            real.into(),
            Sighting {
                fingerprint,
                knowledge,
                pages,
                is_written: false,
            },
        );
    }

    /// `text` is what the file says now.
    pub fn knowledge_of(&self, real: &Path, text: &str) -> Knowledge {
        match self.files().get(real) {
            None => Knowledge::Unread,
            Some(seen) if seen.fingerprint == Some(fingerprint(text)) => seen.knowledge,
            Some(_) => Knowledge::Stale,
        }
    }

    /// The fingerprints stay, so that a change by someone else is still noticed.
    pub fn forget_whole_reads(&self) {
        for sighting in self.files().values_mut() {
            if sighting.knowledge == Knowledge::Whole {
                sighting.knowledge = Knowledge::Unread;
                sighting.pages.clear();
            }
        }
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
