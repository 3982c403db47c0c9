//! Decides what becomes of each path in an undo, and keeps what is there before it is replaced. A
//! redo comes here too, with the two sides of each difference exchanged.

use crate::checkpoint::{Checkpoint, Direction, Fate};
use crate::entry::{Difference, Entry, Version, Why, are_alike};
use crate::folders::parent_of;
use crate::limits::Limits;
use crate::scan::Scanner;
use crate::show::{label, reason};
use crate::tables::Tables;
use crate::{history, put};
use anyhow::{Result, ensure};
use std::collections::{HashMap, HashSet};
use std::io::ErrorKind;
use std::path::Path;
use workspace_files::printable;

const NOT_EMPTY: Fate = Fate::LeftOut("it holds files that stay");
const NOT_KEPT: &str = "no copy can be kept of what is there now";

/// Three versions decide: the one `before` the turn, the one `after` it, and the one there `now`.
fn fate(difference: &Difference, now: &Option<Entry>) -> Fate {
    let Difference { before, after, .. } = difference;
    if are_alike(now, before) {
        return Fate::AsItWas;
    }
    if let Some(why) = difference.why_left_out() {
        return Fate::LeftOut(reason(why));
    }
    if !are_alike(now, after) {
        return Fate::ChangedSince;
    }
    if before.is_some() {
        Fate::Restored
    } else {
        Fate::Deleted
    }
}

pub struct Restorer<'a> {
    checkpoint: &'a Checkpoint,
    differences: &'a [Difference],
    tables: &'a Tables,
    scanner: Scanner<'a>,
    paths: HashSet<&'a Path>,
}

impl<'a> Restorer<'a> {
    pub fn new(checkpoint: &'a Checkpoint, tables: &'a Tables, limits: Limits) -> Self {
        // A file that has grown too large for a checkpoint must still be kept before it is replaced.
        let limits = Limits {
            file_bytes: limits.workspace_bytes,
            ..limits
        };
        let differences = &checkpoint.differences;
        let paths = differences.iter().map(|it| it.path.as_path()).collect();
        let scanner = Scanner::new(&checkpoint.root, limits);
        Self {
            checkpoint,
            differences,
            tables,
            scanner,
            paths,
        }
    }

    pub fn foresee(&self) -> Vec<(String, Fate)> {
        let mut fates = Vec::from_iter(self.differences.iter().map(|it| self.judge(it).0));
        for (old, new) in self.renames() {
            fates[old] = Fate::Restored;
            fates[new] = Fate::Renamed(label(&self.differences[old]));
        }
        for (difference, fate) in self.differences.iter().zip(&mut fates) {
            if self.goes_beside(difference, fate) {
                *fate = Fate::SavedAsCopy(printable(&put::place_beside(
                    &difference.path,
                    &self.scanner,
                )));
            }
        }
        self.differences.iter().map(label).zip(fates).collect()
    }

    /// Each path is judged again, because the user may have taken minutes to agree.
    pub fn restore(&self) -> Result<Vec<(String, Fate)>> {
        let mut fates = vec![Fate::AsItWas; self.differences.len()];
        // A folder can be removed only after its files, and must be made before them.
        let (new, old): (Vec<usize>, Vec<usize>) =
            (0..fates.len()).partition(|at| self.differences[*at].before.is_none());
        for &at in new.iter().rev().chain(&old) {
            fates[at] = self.restore_one(&self.differences[at]);
        }

        let renames = self.renames();
        for &(old, new) in &renames {
            let renamed =
                self.rename_back(&self.differences[old].path, &self.differences[new].path);
            fates[old] = renamed.map_or_else(failure, |()| Fate::Restored);
            if fates[old] == Fate::Restored {
                fates[new] = Fate::Renamed(label(&self.differences[old]));
            }
        }
        // That may have emptied their folders.
        for &at in new.iter().rev() {
            if fates[at] == NOT_EMPTY && !renames.is_empty() {
                fates[at] = self.restore_one(&self.differences[at]);
            }
        }

        if self.checkpoint.direction == Direction::Redo {
            for (difference, fate) in self.differences.iter().zip(&mut fates) {
                self.finish_redo(difference, fate)?;
            }
        }
        Ok(self.differences.iter().map(label).zip(fates).collect())
    }

    /// Returns what is there now as well.
    fn judge(&self, difference: &Difference) -> (Fate, Option<Entry>) {
        let Some(mut sighting) = self.scanner.look_exactly(&difference.path) else {
            return (fate(difference, &None), None);
        };
        let can_be_kept = sighting.left_out.is_none();
        // With no copy to compare it with, it is known by its stamp or its fingerprint.
        let why = difference.after.as_ref().and_then(Entry::left_out);
        sighting.left_out = why.filter(|why| *why != Why::Late).or(sighting.left_out);
        let mut now = Some(self.scanner.read(&difference.path, &sighting).0);
        let fingerprint = difference.after.as_ref().and_then(Entry::fingerprint);
        if fingerprint.is_some() && now.as_ref().and_then(Entry::fingerprint) == fingerprint {
            now = difference.after.clone();
        }
        match fate(difference, &now) {
            Fate::Restored | Fate::Deleted if !can_be_kept => (Fate::LeftOut(NOT_KEPT), now),
            fate => (fate, now),
        }
    }

    fn restore_one(&self, difference: &Difference) -> Fate {
        let path = &difference.path;
        let (fate, now) = self.judge(difference);
        // It may have come back through another of its names, which a redo can't count on.
        let is_shared = fate == Fate::AsItWas && now.as_ref().is_some_and(|it| it.is_shared);
        if is_shared && difference.after.as_ref().and_then(Entry::hash).is_some() {
            return self.take(path).map_or_else(failure, |()| fate);
        }
        if !fate.changes_a_file() {
            return fate;
        }
        // A disk that ignores case has another file under this name.
        if now.is_none() && self.scanner.look(path).is_some() {
            return Fate::ChangedSince;
        }
        let Err(error) = self
            .keep(path)
            .and_then(|now| self.put_back(difference, now))
        else {
            return fate;
        };
        match error
            .downcast_ref::<std::io::Error>()
            .map(std::io::Error::kind)
        {
            Some(ErrorKind::DirectoryNotEmpty) => NOT_EMPTY,
            _ if self.is_blocked(path) => Fate::ChangedSince,
            _ if error.to_string() == NOT_KEPT => Fate::LeftOut(NOT_KEPT),
            _ => failure(error),
        }
    }

    /// Stores whatever is at `path`. Nothing is overwritten or removed unless this has succeeded.
    fn keep(&self, path: &Path) -> Result<Option<Entry>> {
        let Some(sighting) = self.scanner.look(path) else {
            history::keep(self.tables, self.checkpoint, path, None, None)?;
            return Ok(None);
        };
        let (now, content) = put::read_whatever_its_mode(path, &sighting, &self.scanner);
        ensure!(now.left_out().is_none(), NOT_KEPT);
        history::keep(
            self.tables,
            self.checkpoint,
            path,
            Some(&now),
            content.as_deref(),
        )?;
        Ok(Some(now))
    }

    fn put_back(&self, difference: &Difference, now: Option<Entry>) -> Result<()> {
        let Difference { path, before, .. } = difference;
        let content = self.content_of(before)?;
        let folder = self.scanner.folders.create(parent_of(path))?;
        let _writable = self.make_writable(path)?;
        match before {
            Some(before) => {
                put::replace(&folder, path, now.as_ref(), before, content, &self.scanner)
            }
            None => put::remove(&folder, path),
        }
    }

    /// Only if the turn has made or changed the folder. If the user has locked it, it stays locked.
    fn make_writable(&self, path: &Path) -> Result<Option<put::Writable>> {
        let folder = self.scanner.folders.create(parent_of(path))?;
        Ok(self
            .paths
            .contains(parent_of(path))
            .then(|| put::Writable::new(folder))
            .flatten())
    }

    /// What has no copy can still get its old name back, as the `.git` in a renamed folder does. Each
    /// pair has the places in `differences` of the old name and of the new one.
    fn renames(&self) -> Vec<(usize, usize)> {
        let mut gone = HashMap::new();
        for (at, difference) in self.differences.iter().enumerate() {
            if let (Some(before), None) = (&difference.before, &difference.after) {
                gone.extend(before.fingerprint().map(|it| (it, at)));
            }
        }
        let mut pairs = Vec::new();
        for (new, difference) in self.differences.iter().enumerate() {
            let (None, Some(after)) = (&difference.before, &difference.after) else {
                continue;
            };
            let Some(old) = after.fingerprint().and_then(|it| gone.remove(&it)) else {
                continue;
            };
            let is_free = self.scanner.look(&self.differences[old].path).is_none();
            if is_free && are_alike(&self.judge(difference).1, &difference.after) {
                pairs.push((old, new));
            }
        }
        pairs
    }

    fn rename_back(&self, old: &Path, new: &Path) -> Result<()> {
        self.take(old)?;
        self.take(new)?;
        let _writable = [self.make_writable(old)?, self.make_writable(new)?];
        put::rename(new, old, &self.scanner)
    }

    /// Has a redo look at `path`.
    fn take(&self, path: &Path) -> Result<()> {
        history::set_taken(self.tables, &self.checkpoint.turn, path, true)
    }

    /// What an undo has taken may be the user's, and exist nowhere else. So it always comes back.
    fn goes_beside(&self, difference: &Difference, fate: &Fate) -> bool {
        let version = difference.before.as_ref().map(|it| &it.version);
        self.checkpoint.direction == Direction::Redo
            && matches!(fate, Fate::ChangedSince | Fate::LeftOut(_))
            && matches!(version, Some(Version::File { .. }))
    }

    fn finish_redo(&self, difference: &Difference, fate: &mut Fate) -> Result<()> {
        if let Some(before) = difference
            .before
            .as_ref()
            .filter(|_| self.goes_beside(difference, fate))
        {
            let place = put::place_beside(&difference.path, &self.scanner);
            let written = self.content_of(&difference.before).and_then(|content| {
                let folder = self.scanner.folders.open(parent_of(&place))?;
                put::replace(&folder, &place, None, before, content, &self.scanner)
            });
            *fate = written.map_or_else(failure, |()| Fate::SavedAsCopy(printable(&place)));
        }
        let has_failed = matches!(fate, Fate::Failed(_));
        history::set_taken(
            self.tables,
            &self.checkpoint.turn,
            &difference.path,
            has_failed,
        )
    }

    fn content_of(&self, entry: &Option<Entry>) -> Result<Vec<u8>> {
        let hash = entry.as_ref().and_then(Entry::hash);
        hash.map_or(Ok(Vec::new()), |hash| self.tables.content(hash))
    }

    /// Whether something else now stands where a folder above `path` was.
    fn is_blocked(&self, path: &Path) -> bool {
        let nearest = path
            .ancestors()
            .skip(1)
            .find_map(|it| self.scanner.look(it));
        nearest.is_some_and(|it| !it.metadata.is_dir())
    }
}

fn failure(error: anyhow::Error) -> Fate {
    let error = workspace_files::explain_if_in_use(error);
    Fate::Failed(format!("{error:#}"))
}
