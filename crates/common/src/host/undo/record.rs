//! The two scans around a piece of work. Only what differs between them is the work's doing, so
//! what the user edits while the agent thinks, or waits for an answer, is never recorded.

use super::pulse::{self, Pulse};
use super::scan::{self, Entry, Files, Scanner, Sighting, Why};
use super::tables::{Difference, Tables};
use super::{Journal, Scope};
use crate::host::{Waiter, walk};
use crate::text::size;
use anyhow::{Result, bail};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// So much is stored in one transaction, which others must wait for.
const BATCH_BYTES: usize = 4 << 20;
/// The disk's clock may be so far behind ours.
const CLOCK_LAG: Duration = Duration::from_millis(20);
const CUT_OFF: &str =
    "The agent was cut off during this turn. What changed after that is left out.";
const TOO_MANY: &str = "This turn made too many files for all of them to be recorded.";

type Sightings = HashMap<PathBuf, Sighting>;

pub struct Begun {
    journal: Journal,
    work: Work,
    pulse: Pulse,
}

struct Work {
    turn: String,
    root: PathBuf,
    scope: Scope,
    before: Files,
    started: SystemTime,
    cut_off_at: Option<SystemTime>,
}

pub fn begin(journal: Journal, root: PathBuf, mut scope: Scope, waiter: &Waiter) -> Result<Begun> {
    // What is about to be ignored needs its copy first.
    if matches!(&scope, Scope::File(file) if walk::is_ignore_file(Path::new(file))) {
        scope = Scope::Workspace;
    }
    let (tables, turn) = (Tables::open(&journal.folder)?, journal.turn.clone());
    finish_cut_off(&tables, &journal, &root)?;
    let mut pulse = Pulse::start(&journal.folder, &turn)?;
    if tables.add_turn(&journal, &root)? {
        tables.tidy(&journal, &root)?;
    }
    let (scanner, known) = (Scanner::new(&root, journal.limits), tables.files(&root, &scope)?);
    let mut found = scanner.list(&scope)?;
    if tables.has_changed_ignore_files(&turn)? {
        hold_on_to(&known, &mut found, &scanner); // or to ignore a file would be a way to destroy it
    }
    let limits = journal.limits;
    let bytes: u64 = found.values().map(Sighting::bytes).sum();
    if found.len() > limits.entries || bytes > limits.workspace_bytes {
        let (entries, room) = (limits.entries, size(limits.workspace_bytes as usize));
        let why = format!("the workspace is over {entries} files or {room}");
        tables.note_gap(&turn, &format!("What its commands changed is not recorded: {why}."))?;
        bail!("{why}. Name what needs no copy in .gitignore or .ignore");
    }
    let before = read_all(&found, &known, &scanner, &tables, || waiter.check())?;
    let started = SystemTime::now() - CLOCK_LAG;
    tables.db.transaction(|| {
        tables.replace_files(&root, &known, &before)?;
        tables.set_running(&turn, Some((&scope, started)))
    })?;
    pulse.leave_a_trace();
    let work = Work { turn, root, scope, before, started, cut_off_at: None };
    Ok(Begun { journal, work, pulse })
}

pub fn end(Begun { journal, work, pulse }: Begun) -> Result<()> {
    let tables = Tables::open(&journal.folder)?;
    record(&work, &tables, &journal)?;
    if tables.is_over_the_limit(&journal)? {
        tables.tidy(&journal, &work.root)?;
    }
    pulse.end();
    Ok(())
}

/// Takes the second scan for any work whose agent did not live to. It must come before any other
/// scan, because the stored files are all that is left of the first.
pub fn finish_cut_off(tables: &Tables, journal: &Journal, root: &Path) -> Result<()> {
    for (turn, scope, started) in tables.running(root)? {
        let Some((last_beat, pulse)) = pulse::take_over(&journal.folder, &turn)? else { continue };
        if tables.running(root)?.iter().any(|(still, ..)| *still == turn) {
            let (before, cut_off_at) = (tables.files(root, &scope)?, Some(last_beat));
            let work = Work { turn, root: root.into(), scope, before, started, cut_off_at };
            record(&work, tables, journal)?;
        }
        pulse.end();
    }
    Ok(())
}

fn record(work: &Work, tables: &Tables, journal: &Journal) -> Result<()> {
    let (scanner, before) = (Scanner::new(&work.root, journal.limits), &work.before);
    let mut found = scanner.list(&work.scope)?;
    let is_whole = found.len() <= journal.limits.entries;
    hold_on_to(before, &mut found, &scanner);
    keep_leaving_out(before, &mut found, &scanner);
    leave_out_the_excess(before, &mut found, journal.limits.workspace_bytes);
    let mut after = read_all(&found, before, &scanner, tables, || Ok(()))?;
    leave_out_what_was_moved_in(work, &found, &mut after);

    let is_too_late = |it: &Sighting| {
        !it.metadata.is_dir()
            && work.cut_off_at.is_some_and(|end| scan::changed(&it.metadata) >= end)
    };
    let gone = before.keys().filter(|path| !after.contains_key(*path));
    let changed = after.iter().filter(|(path, entry)| {
        before.get(*path).is_none_or(|old| old.version != entry.version)
            && !is_too_late(&found[*path])
    });
    let paths = Vec::from_iter(gone.chain(changed.map(|(path, _)| path)));
    tables.db.transaction(|| {
        for path in paths {
            let (before, after) = (before.get(path).cloned(), after.get(path).cloned());
            let difference = Difference { path: path.clone(), before, after };
            tables.add_difference(&work.turn, difference, work.scope == Scope::Workspace)?;
        }
        if work.cut_off_at.is_some() || !is_whole {
            tables.note_gap(&work.turn, if is_whole { CUT_OFF } else { TOO_MANY })?;
        }
        tables.replace_files(&work.root, before, &after)?;
        tables.set_running(&work.turn, None)
    })
}

/// What had a copy keeps one, even if it is ignored now.
fn hold_on_to(earlier: &Files, found: &mut Sightings, scanner: &Scanner) {
    for (path, _) in earlier.iter().filter(|(_, entry)| entry.left_out().is_none()) {
        if found.get(path).is_none_or(|it| it.left_out == Some(Why::Ignored)) {
            found.extend(scanner.look_exactly(path, false).map(|it| (path.clone(), it)));
        }
    }
}

/// What had no copy gets none. Once `.gitignore` is deleted, all that it named would look new, and
/// an undo would delete it.
fn keep_leaving_out(before: &Files, found: &mut Sightings, scanner: &Scanner) {
    let left_out: HashMap<&Path, Why> =
        before.iter().filter_map(|(path, it)| Some((path.as_path(), it.left_out()?))).collect();
    found.retain(|path, _| {
        before.contains_key(path) || !path.ancestors().any(|it| left_out.contains_key(it))
    });
    for (path, why) in left_out {
        let now = found.remove(path).or_else(|| scanner.look_exactly(path, true));
        found.extend(now.map(|it| (path.to_owned(), Sighting { left_out: Some(why), ..it })));
    }
}

/// The files that were there before have first claim on the room.
fn leave_out_the_excess(before: &Files, found: &mut Sightings, mut room: u64) {
    if found.values().map(Sighting::bytes).sum::<u64>() <= room {
        return;
    }
    let mut all = Vec::from_iter(found);
    all.sort_by_cached_key(|(path, it)| (!before.contains_key(*path), it.bytes()));
    for (_, sighting) in all {
        match room.checked_sub(sighting.bytes()) {
            Some(left) => room = left,
            None => sighting.left_out = Some(Why::NoRoom),
        }
    }
}

/// A file that is new to us but older than the work has come from where no copy is kept. To delete
/// it, or to put another in its place, would be to lose it.
fn leave_out_what_was_moved_in(work: &Work, found: &Sightings, after: &mut Files) {
    let kept = || work.before.values().filter(|entry| entry.hash().is_some());
    let hashes: HashSet<&str> = kept().filter_map(Entry::hash).collect();
    let inodes: HashSet<u64> = kept().filter_map(|entry| entry.inode).collect();
    for (path, entry) in after.iter_mut() {
        let is_in_its_place = work.before.get(path).is_some_and(|it| it.inode == entry.inode);
        if is_in_its_place || entry.hash().is_none() {
            continue;
        }
        let metadata = &found[path].metadata;
        let is_older = metadata.created().is_ok_and(|born| born.into_std() < work.started);
        let is_known = entry.hash().is_some_and(|hash| hashes.contains(hash))
            || entry.inode.is_some_and(|inode| inodes.contains(&inode));
        if is_older && !is_known {
            entry.version = scan::left_out(Why::Moved, metadata);
        }
    }
}

fn read_all(
    found: &Sightings,
    known: &Files,
    scanner: &Scanner,
    tables: &Tables,
    go_on: impl Fn() -> Result<()>,
) -> Result<Files> {
    let (mut files, mut batch, mut bytes) = (Files::new(), Vec::new(), 0);
    for (path, sighting) in found {
        go_on()?;
        let (entry, content) = scanner.read(path, sighting, known.get(path));
        if let (Some(hash), Some(content)) = (entry.hash(), content) {
            bytes += content.len();
            batch.push((hash.to_owned(), content));
        }
        if bytes >= BATCH_BYTES {
            tables.add_contents(&std::mem::take(&mut batch))?;
            bytes = 0;
        }
        files.insert(path.clone(), entry);
    }
    tables.add_contents(&batch)?;
    Ok(files)
}
