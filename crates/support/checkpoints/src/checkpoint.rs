//! A turn as it is offered for an undo or a redo.

use crate::entry::Difference;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Undo,
    Redo,
}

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
    pub missing_note: String,
    /// Lines that name the later turns, which an undo leaves as they are.
    pub skipped_note: String,
    pub direction: Direction,
    /// Each path, with what would become of it if the step were taken now.
    pub files: Vec<(String, Fate)>,
    pub(crate) root: PathBuf,
    pub(crate) moment: i64,
    pub(crate) differences: Vec<Difference>,
}

impl Checkpoint {
    pub(crate) fn may_remove_all_that_is_left(&self) -> bool {
        let is_lost = |(difference, (_, fate)): (&Difference, &(String, Fate))| {
            difference.after.is_none() && matches!(fate, Fate::LeftOut(_))
        };
        let removes = self.files.iter().any(|(_, fate)| *fate == Fate::Deleted);
        removes && self.differences.iter().zip(&self.files).any(is_lost)
    }
}

/// What an undo or a redo does with a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Restored,
    Deleted,
    /// It has no copy, but it was only renamed. It gets this name again.
    Renamed(String),
    /// Someone has put it back already.
    AsItWas,
    /// Someone has changed it since, so it stays as it is.
    ChangedSince,
    /// The same in a redo. What the undo took is put at this path instead.
    SavedAsCopy(String),
    /// There is no copy, for this reason.
    LeftOut(&'static str),
    /// With the error.
    Failed(String),
}

impl Fate {
    pub fn changes_a_file(&self) -> bool {
        matches!(
            self,
            Self::Restored | Self::Deleted | Self::Renamed(_) | Self::SavedAsCopy(_)
        )
    }
}
