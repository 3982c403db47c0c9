//! Whose doing a change is. The disk does not say, so we go by which work was under way.

use crate::Scope;
use crate::entry::{self, Difference, Entry, Files, Version, Why};
use crate::scan::Sighting;
use crate::tables::Tables;
use anyhow::Result;
use std::path::Path;
use std::time::SystemTime;

const NOT_ALONE: &str = "Another turn was at work too, so some of these changes may be its.";
const ELSEWHERE: &str = "What changed while another turn was at work too is on that turn's record.";

/// A call that has had its first scan, and not yet its last.
pub struct Work {
    pub turn: String,
    pub scope: Scope,
    pub started: SystemTime,
    /// `None` while its agent lives.
    pub cut_off_at: Option<SystemTime>,
    /// Whether other work has scanned the workspace since this began.
    pub was_rescanned: bool,
}

impl Work {
    fn covers(&self, path: &Path) -> bool {
        match &self.scope {
            Scope::File { path: file, .. } => Path::new(file).starts_with(path),
            Scope::Workspace => true,
        }
    }

    /// A file tool has said what it would write, so we know its work whenever we find it.
    fn has_written(&self, change: &Difference) -> bool {
        let Scope::File { path, hash: Some(hash) } = &self.scope else { return false };
        change.path == Path::new(path) && change.after.as_ref().and_then(Entry::hash) == Some(hash)
    }

    /// The time of a deletion is not known, and a folder's moves whenever a file in it comes or goes.
    fn has_lived_to_see(&self, change: &Difference, now: Option<&Sighting>) -> bool {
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

/// Records a change under one of `works`, which has the likeliest first. With none, it is the user's.
pub fn credit(
    works: &[Work],
    mut change: Difference,
    now: Option<&Sighting>,
    tables: &Tables,
) -> Result<()> {
    let covering = Vec::from_iter(works.iter().filter(|work| work.covers(&change.path)));
    let mut possible = covering.clone();
    possible.retain(|work| work.has_lived_to_see(&change, now));
    let certain = covering.iter().find(|work| work.has_written(&change));

    let Some(maker) = certain.or(possible.first()) else {
        // It may be the user's, or that of a command that has outlived the agent. So it is named,
        // and never undone.
        if let (Some(dead), Some(_), Some(now)) = (covering.first(), &change.before, now) {
            change.after = Some(Entry::without_a_copy(Why::Late, &now.metadata));
            tables.add_difference(&dead.turn, change, false)?;
        }
        return Ok(());
    };
    // This also keeps `/undo` from passing over the other turn, and taking this one in its place.
    for other in possible.iter().filter(|work| work.turn != maker.turn) {
        tables.note_gap(&other.turn, ELSEWHERE)?;
        if certain.is_none() {
            tables.note_gap(&maker.turn, NOT_ALONE)?;
        }
    }
    tables.add_difference(&maker.turn, change, certain.is_none())
}

/// A file tool gets a copy of its file even where a command's scan makes none. That is no change.
pub fn has_only_gained_a_copy(path: &Path, now: &Sighting, known: &Files) -> bool {
    match known.get(path).map(|entry| &entry.version) {
        Some(Version::LeftOut { stamp, .. }) => *stamp == entry::stamp(&now.metadata),
        Some(_) => false,
        None => path.ancestors().any(|it| known.get(it).and_then(Entry::left_out).is_some()),
    }
}
