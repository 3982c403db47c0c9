//! A call that is under way, and which changes it can have made.

use crate::entry::{self, Difference, Entry};
use crate::scan::Sighting;
use crate::scope::Scope;
use std::path::Path;
use std::time::SystemTime;

/// A call that has had its first scan, and not yet its last.
pub struct Work {
    pub turn: String,
    pub scope: Scope,
    pub started: SystemTime,
    /// `None` while its agent lives.
    pub cut_off_at: Option<SystemTime>,
}

impl Work {
    pub fn covers(&self, path: &Path) -> bool {
        match &self.scope {
            Scope::File { path: file, .. } => Path::new(file).starts_with(path),
            Scope::Workspace => true,
        }
    }

    /// A file tool has said what it would write, so we know its work whenever we find it.
    pub fn has_written(&self, change: &Difference) -> bool {
        let Scope::File {
            path,
            hash: Some(hash),
        } = &self.scope
        else {
            return false;
        };
        change.path == Path::new(path) && change.after.as_ref().and_then(Entry::hash) == Some(hash)
    }

    /// The time of a deletion is not known, and a folder's moves whenever a file in it comes or goes.
    pub fn has_lived_to_see(&self, change: &Difference, now: Option<&Sighting>) -> bool {
        let (Some(end), Some(Sighting { metadata, .. })) = (self.cut_off_at, now) else {
            return true;
        };
        if metadata.is_dir() {
            let is_younger = metadata.created().is_ok_and(|born| born.into_std() >= end);
            return change.before.is_some() || !is_younger;
        }
        entry::changed(metadata) < end
    }
}
