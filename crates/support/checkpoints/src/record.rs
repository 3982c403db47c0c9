//! The scans before and after a piece of work. Each is compared with the workspace's last scan,
//! whoever took that, and what differs is credited to work that was under way in between. So what
//! the user edits while the agent thinks, or waits for an answer, is never recorded.

use crate::entry::{Difference, Entry, Files, Why};
use crate::list::{Listing, list};
use crate::pulse::{self, Pulse};
use crate::scan::{Scanner, Sighting};
use crate::tables::Tables;
use crate::work::{self, Work};
use crate::{Journal, OpenTurn, Scope, locks, tidy};
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tasks::Waiter;

/// So much is stored in one transaction, which others must wait for.
const BATCH_BYTES: usize = 4 << 20;
/// The disk's clock may be so far behind ours.
const CLOCK_LAG: Duration = Duration::from_millis(20);
const CUT_OFF: &str =
    "The agent was cut off during this turn. What changed after that is left out.";

pub struct Begun {
    journal: Journal,
    root: PathBuf,
    before: Files,
    pulse: Pulse,
    _turn: OpenTurn,
}

/// One scan. Whoever takes it holds `locks::for_a_scan`.
struct Scan<'a> {
    tables: &'a Tables,
    scanner: Scanner<'a>,
    scope: &'a Scope,
    /// The last scan.
    known: &'a Files,
    /// All that has been under way since then. The likeliest to have made a change comes first.
    works: &'a [Work],
}

pub fn begin(journal: Journal, root: PathBuf, scope: Scope, waiter: &Waiter) -> Result<Begun> {
    let tables = Tables::open(&journal.folder)?;
    let open_turn = journal.lock_turn(&root)?;
    let _scanning = locks::for_a_scan(&journal.folder, &root)?;
    let works = finish_cut_off(&tables, &journal, &root)?;
    if works.iter().any(|work| work.turn == journal.turn) {
        bail!("another call of this turn is still at work");
    }
    if tables.add_turn(&journal, &root)? {
        tidy::tidy(&tables, &journal, &root)?;
    }

    let _contents = locks::for_using_contents(&journal.folder)?;
    let known = tables.files(&root, &scope)?;
    let scanner = Scanner::new(&root, journal.limits);
    let scan = Scan { tables: &tables, scanner, scope: &scope, known: &known, works: &works };
    let listing = scan.list()?;
    if listing.is_too_large {
        let why = journal.limits.describe_excess();
        let gap = format!("What its commands changed is not recorded: {why}.");
        tables.note_gap(&journal.turn, &gap)?;
        bail!("{why}. Name what needs no copy in .gitignore or .ignore");
    }
    let before = scan.read(&listing, || waiter.check())?;
    let pulse = Pulse::start(&journal.folder, &journal.turn)?;
    let stored = tables.db.transaction(|| {
        let mut changed = scan.changed_paths(&before);
        if scope != Scope::Workspace {
            let is_as_it_was = |path: &Path, now| work::has_only_gained_a_copy(path, now, &known);
            changed
                .retain(|path| !listing.found.get(*path).is_some_and(|it| is_as_it_was(path, it)));
        }
        scan.store(&changed, &listing, &before)?;
        tables.set_running(&journal.turn, Some((&scope, SystemTime::now() - CLOCK_LAG)))
    });
    stored.inspect_err(|_| pulse::remove(&journal.folder, &journal.turn))?;
    drop(scan);
    Ok(Begun { journal, root, before, pulse, _turn: open_turn })
}

pub fn end(begun: Begun) -> Result<()> {
    let Begun { journal, root, before, pulse, _turn } = begun;
    let tables = Tables::open(&journal.folder)?;
    let _scanning = locks::for_a_scan(&journal.folder, &root)?;
    let mut works = tables.running(&root, &journal.folder)?;
    works.sort_by_key(|work| work.turn != journal.turn);
    let own = works.first().filter(|work| work.turn == journal.turn);
    let own = own.context("its checkpoint was deleted while it ran")?;
    let known = if own.was_rescanned { tables.files(&root, &own.scope)? } else { before };
    finish(&works, &known, &tables, &journal, &root)?;
    drop(pulse);
    // Tidying goes through every row, so within a turn it waits until there is much to gain.
    if tables.bytes_added() >= BATCH_BYTES {
        tidy::tidy(&tables, &journal, &root)?;
    } else {
        // The files as they were are on the disk already. Without this scan, the work counts as cut off.
        tables.db.close_without_waiting();
    }
    Ok(())
}

/// Takes the last scan for any work whose agent did not live to. Returns the work that goes on.
pub fn finish_cut_off(tables: &Tables, journal: &Journal, root: &Path) -> Result<Vec<Work>> {
    loop {
        let mut works = tables.running(root, &journal.folder)?;
        works.sort_by_key(|work| work.cut_off_at.is_none());
        let Some(dead) = works.first().filter(|work| work.cut_off_at.is_some()) else {
            return Ok(works);
        };
        finish(&works, &tables.files(root, &dead.scope)?, tables, journal, root)?;
    }
}

/// Takes the last scan for the first of `works`.
fn finish(
    works: &[Work],
    known: &Files,
    tables: &Tables,
    journal: &Journal,
    root: &Path,
) -> Result<()> {
    let work = &works[0];
    let _contents = locks::for_using_contents(&journal.folder)?;
    let scanner = Scanner::new(root, journal.limits);
    let scan = Scan { tables, scanner, scope: &work.scope, known, works };
    let listing = scan.list()?;
    let after = scan.read(&listing, || Ok(()))?;
    tables.db.transaction(|| {
        scan.store(&scan.changed_paths(&after), &listing, &after)?;
        for gap in listing.gap.into_iter().chain(work.cut_off_at.map(|_| CUT_OFF)) {
            tables.note_gap(&work.turn, gap)?;
        }
        tables.set_running(&work.turn, None)
    })?;
    pulse::remove(&journal.folder, &work.turn);
    Ok(())
}

impl Scan<'_> {
    /// When the first command that is under way began.
    fn command_started(&self) -> Option<SystemTime> {
        let commands = self.works.iter().filter(|work| work.scope == Scope::Workspace);
        commands.map(|work| work.started).min()
    }

    fn list(&self) -> std::io::Result<Listing> {
        list(&self.scanner, self.scope, self.known, self.command_started().is_some())
    }

    /// Stores the contents that are new.
    fn read(&self, listing: &Listing, go_on: impl Fn() -> Result<()>) -> Result<Files> {
        let mut files = Files::with_capacity(listing.found.len());
        let mut unread = Vec::new();
        for (path, sighting) in &listing.found {
            match self.known.get(path).filter(|known| sighting.is_still(known)) {
                Some(known) => _ = files.insert(path.clone(), known.clone()),
                None => unread.push((path, sighting)),
            }
        }
        // By folder, so that each is opened once.
        unread.sort_by_cached_key(|(path, _)| path.parent().map(Path::as_os_str));

        let mut copied = None;
        let mut batch = Vec::new();
        let mut bytes = 0;
        for (path, sighting) in unread {
            go_on()?;
            let (mut entry, content) = self.scanner.read(path, sighting);
            if let (Some(hash), Some(content)) = (entry.hash().map(str::to_owned), content) {
                if self.was_made_elsewhere(path, sighting, &entry)
                    && !copied.get_or_insert_with(|| Copied::among(self.known)).has(&entry)
                {
                    entry = Entry::without_a_copy(Why::Moved, &sighting.metadata);
                } else {
                    bytes += content.len();
                    batch.push((hash, content));
                }
            }
            if bytes >= BATCH_BYTES {
                self.tables.add_contents(&std::mem::take(&mut batch))?;
                bytes = 0;
            }
            files.insert(path.clone(), entry);
        }
        self.tables.add_contents(&batch)?;
        Ok(files)
    }

    /// A file that is new at its path but older than the command has been moved or linked there. If
    /// it came from where no copy is kept, it may be a secret, so it is neither copied nor removed.
    fn was_made_elsewhere(&self, path: &Path, sighting: &Sighting, entry: &Entry) -> bool {
        let Some(started) = self.command_started() else { return false };
        let is_in_its_place = self.known.get(path).is_some_and(|it| it.inode == entry.inode);
        let is_older = sighting.metadata.created().is_ok_and(|born| born.into_std() < started);
        *self.scope == Scope::Workspace && !is_in_its_place && is_older
    }

    /// With no work under way there is nobody to credit, so nothing is compared.
    fn changed_paths<'a>(&'a self, now: &'a Files) -> Vec<&'a PathBuf> {
        if self.works.is_empty() {
            return Vec::new();
        }
        let mut paths = Vec::from_iter(self.known.keys().filter(|path| !now.contains_key(*path)));
        for (path, entry) in now {
            if self.known.get(path).is_none_or(|old| !old.is_like(entry)) {
                paths.push(path);
            }
        }
        paths
    }

    fn store(&self, changed: &[&PathBuf], listing: &Listing, now: &Files) -> Result<()> {
        for &path in changed {
            let change = Difference {
                path: path.clone(),
                before: self.known.get(path).cloned(),
                after: now.get(path).cloned(),
            };
            work::credit(self.works, change, listing.found.get(path), self.tables)?;
        }
        for work in self.works {
            self.tables.note_rescan(&work.turn)?;
        }
        self.tables.replace_files(self.scanner.root, self.known, now)
    }
}

/// The files that had a copy in the last scan, by content and by inode.
struct Copied<'a> {
    hashes: HashSet<&'a str>,
    inodes: HashSet<u64>,
}

impl<'a> Copied<'a> {
    fn among(known: &'a Files) -> Self {
        let copied = || known.values().filter(|entry| entry.hash().is_some());
        Self {
            hashes: copied().filter_map(Entry::hash).collect(),
            inodes: copied().filter_map(|entry| entry.inode).collect(),
        }
    }

    fn has(&self, entry: &Entry) -> bool {
        entry.hash().is_some_and(|hash| self.hashes.contains(hash))
            || entry.inode.is_some_and(|inode| self.inodes.contains(&inode))
    }
}
