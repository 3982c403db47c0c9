//! The scans before and after a piece of work. Each is compared with the workspace's last scan,
//! whoever took that, and what differs is credited to work that was under way in between. So what
//! the user edits while the agent thinks, or waits for an answer, is never recorded.

use crate::credit::{credit, has_only_gained_a_copy};
use crate::entry::{Difference, Entry, Files, Why, are_alike};
use crate::heartbeat::{self, Heartbeat};
use crate::last_scan::LastScan;
use crate::list::{Listing, list};
use crate::scan::{Scanner, Sighting};
use crate::scope::Scope;
use crate::tables::{Tables, name};
use crate::turn::{OpenTurn, Turn};
use crate::work::Work;
use crate::{company, locks, tidy};
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use tasks::Waiter;

/// So much is stored in one transaction, which others must wait for.
const BATCH_BYTES: usize = 4 << 20;
/// The disk's clock may be so far behind ours.
const CLOCK_LAG: Duration = Duration::from_millis(20);
const CUT_OFF: &str =
    "The agent was cut off during this turn. What changed after that is left out.";

pub struct Begun {
    turn: Turn,
    root: PathBuf,
    heartbeat: Heartbeat,
    open_turn: OpenTurn,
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

pub fn begin(turn: Turn, root: PathBuf, scope: Scope, waiter: &Waiter) -> Result<Begun> {
    let began = Instant::now();
    let tables = Tables::open(&turn.folder)?;
    let open_turn = turn.lock(&root)?;
    let _scanning = locks::for_a_scan(&turn.folder, &root)?;
    let works = finish_cut_off(&tables, &turn, &root)?;
    if works.iter().any(|work| work.turn == turn.id) {
        bail!("another call of this turn is still at work");
    }
    if tables.add_turn(&turn, &root)? {
        turn.forget_last_scan();
        tidy::tidy(&tables, &turn, &root)?;
    }

    let _contents = locks::for_using_contents(&turn.folder)?;
    let known = LastScan::take(&tables, &root, &scope, &turn, &open_turn)?;
    let scanner = Scanner::new(&root, turn.limits);
    let scan = Scan {
        tables: &tables,
        scanner,
        scope: &scope,
        known: &known.files,
        works: &works,
    };
    let listing = scan.list()?;
    if listing.is_too_large {
        let why = turn.limits.describe_excess();
        let gap = format!("What its commands changed is not recorded: {why}.");
        tables.note_gap(&turn.id, &gap)?;
        bail!("{why}. Name what needs no copy in .gitignore or .ignore");
    }
    let updates = scan.read(&listing, || waiter.check())?;
    let heartbeat = Heartbeat::start(&turn.folder, &turn.id)?;
    let stored = tables.db.transaction(|| {
        company::note(&tables, &turn.id, turn.began, &root)?;
        company::keep_replaced(&tables, &turn.id, &root, &scope, &updates, began)?;
        for change in scan.changes(&updates) {
            let now = listing.found.get(&change.path);
            let is_as_it_was = scope != Scope::Workspace
                && now.is_some_and(|now| has_only_gained_a_copy(&change.path, now, scan.known));
            if !is_as_it_was {
                credit(&works, change, now, &tables)?;
            }
        }
        scan.store(&updates)?;
        tables.set_running(&turn.id, Some((&scope, SystemTime::now() - CLOCK_LAG)))
    });
    stored.inspect_err(|_| heartbeat::remove(&turn.folder, &turn.id))?;
    drop(scan);
    known.put_back(updates, &scope, &open_turn);
    Ok(Begun {
        turn,
        root,
        heartbeat,
        open_turn,
    })
}

pub fn end(begun: Begun) -> Result<()> {
    let Begun {
        turn,
        root,
        heartbeat,
        open_turn,
    } = begun;
    let tables = Tables::open(&turn.folder)?;
    let _scanning = locks::for_a_scan(&turn.folder, &root)?;
    let mut works = tables.running(&root, &turn.folder)?;
    works.sort_by_key(|work| work.turn != turn.id);
    let own = works.first().filter(|work| work.turn == turn.id);
    let own = own.context("its checkpoint was deleted while it ran")?;
    let known = LastScan::take(&tables, &root, &own.scope, &turn, &open_turn)?;
    company::note(&tables, &turn.id, turn.began, &root)?;
    let updates = finish(&works, &known.files, &tables, &turn, &root)?;
    known.put_back(updates, &own.scope, &open_turn);
    drop(heartbeat);
    // Tidying goes through every row, so within a turn it waits until there is much to gain.
    if tables.bytes_added() >= BATCH_BYTES {
        tidy::tidy(&tables, &turn, &root)?;
    } else {
        // The files as they were are on the disk already. Without this scan, the work counts as cut off.
        tables.db.close_without_waiting();
    }
    Ok(())
}

/// A scan between calls, for `company::keep_replaced`. What that keeps goes with the latest turn.
pub fn catch_up(tables: &Tables, turn: &Turn, root: &Path) -> Result<()> {
    let began = Instant::now();
    let _scanning = locks::for_a_scan(&turn.folder, root)?;
    let is_alone = finish_cut_off(tables, turn, root)?.is_empty();
    let sql =
        "SELECT id FROM turns WHERE workspace = ? AND NOT is_undone ORDER BY moment DESC LIMIT 1";
    let latest: Option<(String,)> = tables.db.rows(sql, [name(root)])?.pop();
    let Some((latest,)) = latest.filter(|_| is_alone) else {
        return Ok(());
    };

    let _contents = locks::for_using_contents(&turn.folder)?;
    let scope = &Scope::Workspace;
    let known = &tables.files(root, scope)?;
    let scan = Scan {
        tables,
        scanner: Scanner::new(root, turn.limits),
        scope,
        known,
        works: &[],
    };
    let listing = scan.list()?;
    if listing.is_too_large {
        return Ok(());
    }
    let updates = scan.read(&listing, || Ok(()))?;
    tables.db.transaction(|| {
        company::keep_replaced(tables, &latest, root, scope, &updates, began)?;
        scan.store(&updates)
    })
}

/// Takes the last scan for any work whose agent did not live to. Returns the work that goes on.
pub fn finish_cut_off(tables: &Tables, turn: &Turn, root: &Path) -> Result<Vec<Work>> {
    loop {
        let mut works = tables.running(root, &turn.folder)?;
        works.sort_by_key(|work| work.cut_off_at.is_none());
        let Some(dead) = works.first().filter(|work| work.cut_off_at.is_some()) else {
            return Ok(works);
        };
        finish(
            &works,
            &tables.files(root, &dead.scope)?,
            tables,
            turn,
            root,
        )?;
        turn.forget_last_scan(); // the work may have been this turn's own
    }
}

/// Takes the last scan for the first of `works`, and returns how that differs from `known`.
fn finish(
    works: &[Work],
    known: &Files,
    tables: &Tables,
    turn: &Turn,
    root: &Path,
) -> Result<Vec<Difference>> {
    let work = &works[0];
    let _contents = locks::for_using_contents(&turn.folder)?;
    let scanner = Scanner::new(root, turn.limits);
    let scan = Scan {
        tables,
        scanner,
        scope: &work.scope,
        known,
        works,
    };
    let listing = scan.list()?;
    let updates = scan.read(&listing, || Ok(()))?;
    tables.db.transaction(|| {
        for change in scan.changes(&updates) {
            let now = listing.found.get(&change.path);
            credit(works, change, now, tables)?;
        }
        scan.store(&updates)?;
        for gap in listing
            .gap
            .into_iter()
            .chain(work.cut_off_at.map(|_| CUT_OFF))
        {
            tables.note_gap(&work.turn, gap)?;
        }
        tables.set_running(&work.turn, None)
    })?;
    heartbeat::remove(&turn.folder, &work.turn);
    Ok(updates)
}

impl Scan<'_> {
    /// When the first command that is under way began.
    fn command_started(&self) -> Option<SystemTime> {
        let commands = self
            .works
            .iter()
            .filter(|work| work.scope == Scope::Workspace);
        commands.map(|work| work.started).min()
    }

    fn list(&self) -> std::io::Result<Listing> {
        list(
            &self.scanner,
            self.scope,
            self.known,
            self.command_started().is_some(),
        )
    }

    /// Stores the contents that are new, and returns each entry that is not as in the last scan.
    fn read(&self, listing: &Listing, go_on: impl Fn() -> Result<()>) -> Result<Vec<Difference>> {
        let mut updates = Vec::new();
        for path in &listing.gone {
            let before = self.known.get(path).cloned();
            updates.push(Difference {
                path: path.clone(),
                before,
                after: None,
            });
        }
        let mut unread =
            Vec::from_iter(listing.found.iter().filter(|(_, now)| !now.is_unchanged()));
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
                    && !copied
                        .get_or_insert_with(|| Copied::among(self.known))
                        .has(&entry)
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
            let before = self.known.get(path);
            if before != Some(&entry) {
                let before = before.cloned();
                updates.push(Difference {
                    path: path.clone(),
                    before,
                    after: Some(entry),
                });
            }
        }
        self.tables.add_contents(&batch)?;
        Ok(updates)
    }

    /// A file that is new at its path but older than the command has been moved or linked there. If
    /// it came from where no copy is kept, it may be a secret, so it is neither copied nor removed.
    fn was_made_elsewhere(&self, path: &Path, sighting: &Sighting, entry: &Entry) -> bool {
        let Some(started) = self.command_started() else {
            return false;
        };
        let is_in_its_place = self
            .known
            .get(path)
            .is_some_and(|it| it.inode == entry.inode);
        let is_older = sighting
            .metadata
            .created()
            .is_ok_and(|born| born.into_std() < started);
        *self.scope == Scope::Workspace && !is_in_its_place && is_older
    }

    /// The updates that a user would call changes. With no work under way there is nobody to credit.
    fn changes(&self, updates: &[Difference]) -> Vec<Difference> {
        let is_a_change =
            |it: &&Difference| !self.works.is_empty() && !are_alike(&it.before, &it.after);
        updates.iter().filter(is_a_change).cloned().collect()
    }

    fn store(&self, updates: &[Difference]) -> Result<()> {
        self.tables.note_scan(self.scanner.root)?;
        self.tables.update_files(self.scanner.root, updates)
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
            || entry
                .inode
                .is_some_and(|inode| self.inodes.contains(&inode))
    }
}
