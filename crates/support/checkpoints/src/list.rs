//! Lists what a workspace holds, and decides which of it gets a copy. No file is read here.

use crate::entry::{self, Entry, Files, Identity, Why};
use crate::folders::{joined, name_of};
use crate::scan::{Scanner, Sighting};
use crate::scope::Scope;
use ignore::gitignore::Gitignore;
use std::collections::{HashMap, HashSet, VecDeque};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use workspace_files::walk;

/// An ignored folder with one of these names is taken for one that a build remakes.
const BUILD_FOLDERS: &[&str] = &[
    "target",
    "build",
    "_build",
    "dist",
    "node_modules",
    "__pycache__",
    ".venv",
    "venv",
    ".tox",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".dart_tool",
    ".cache",
];
/// So is a folder of any name with one of these in it, if that file is ignored.
const BUILD_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
/// Each path is stored whole, so a chain of folders costs the square of its depth.
const MAX_PATH_BYTES: usize = 4096;
const MAX_PARALLEL_DEPTH: usize = 32;
const TOO_MANY: &str = "This turn made too many files for all of them to be recorded.";
const CLOSED: &str = "This turn made a folder unreadable, so what it added there is not recorded.";

pub struct Listing {
    pub found: HashMap<PathBuf, Sighting>,
    /// Whether it is over the limits even without what is ignored.
    pub is_too_large: bool,
    /// What the work under way has put out of our sight.
    pub gap: Option<&'static str>,
    /// The paths of the last scan that are not among those found.
    pub gone: Vec<PathBuf>,
}

/// A folder that has been found, and not yet gone through.
struct Unlisted {
    path: PathBuf,
    /// From the ignore files above it. The outermost comes first.
    rules: Arc<Vec<Gitignore>>,
}

/// What one folder holds.
struct Contents {
    sightings: Vec<(PathBuf, Sighting)>,
    /// How many entries were read, with those that are none of our business.
    count: usize,
    /// How many of the sightings the last scan has.
    known_count: usize,
    /// For the folders in it.
    rules: Arc<Vec<Gitignore>>,
    has_a_build_marker: bool,
}

struct Lister<'a> {
    scanner: &'a Scanner<'a>,
    known: &'a Files,
    is_mid_work: bool,
    /// What stays left out whatever it is renamed to.
    inherited: HashMap<Identity, Why>,
    listing: Listing,
    known_and_found: usize,
    ordinary: Vec<Unlisted>,
    ignored: VecDeque<Unlisted>,
}

/// `known` is the last scan. If a command has run since, `is_mid_work`, each path is treated as it
/// was then. Otherwise a change to `.gitignore` would make files seem to be new, or deleted.
pub fn list(
    scanner: &Scanner,
    scope: &Scope,
    known: &Files,
    is_mid_work: bool,
) -> io::Result<Listing> {
    scanner.folders.open(Path::new(""))?;
    let mut inherited = HashMap::new();
    for entry in known.values() {
        if let Some(why) = entry
            .left_out()
            .filter(|why| is_mid_work || *why == Why::Secret)
        {
            inherited.extend(entry.identity().map(|identity| (identity, why)));
        }
    }
    let mut lister = Lister {
        scanner,
        known,
        is_mid_work,
        inherited,
        listing: Listing {
            found: HashMap::with_capacity(known.len()),
            is_too_large: false,
            gap: None,
            gone: Vec::new(),
        },
        known_and_found: 0,
        ordinary: Vec::new(),
        ignored: VecDeque::new(),
    };
    match scope {
        Scope::File { path, .. } => lister.list_file(Path::new(path)),
        Scope::Workspace => lister.list_workspace(),
    }
    lister.listing.gone = lister.not_found();
    Ok(lister.listing)
}

impl Lister<'_> {
    /// A file tool's one file gets its copy wherever it is.
    fn list_file(&mut self, file: &Path) {
        for path in file.ancestors() {
            let Some(mut sighting) = self.scanner.look(path) else {
                continue;
            };
            let earlier = self.earlier_reason(path, &sighting);
            let earlier = earlier.filter(|why| path != file || *why == Why::Secret);
            sighting.left_out = sighting.left_out.or(earlier);
            self.known
                .get(path)
                .inspect(|known| sighting.compare_with(known));
            self.listing.found.insert(path.to_owned(), sighting);
        }
    }

    fn list_workspace(&mut self) {
        let limits = self.scanner.limits;
        let rules = Arc::new(walk::rules_above(self.scanner.root, self.scanner.root));
        self.ordinary.push(Unlisted {
            path: PathBuf::new(),
            rules,
        });
        if !self.go_through_the_ordinary() {
            self.listing.is_too_large = true;
            self.listing.gap = Some(TOO_MANY);
        }
        // The shallowest come first, so that `data/dev.db` does not lose to `data/images/`.
        let most = self.listing.found.len() + limits.ignored_entries;
        while let Some(folder) = self.ignored.pop_front() {
            if !self.go_through(&folder, None, true, most) {
                self.leave_out(&folder.path, Why::NoRoom);
            }
        }
        if self.is_mid_work {
            self.find_the_unlisted();
        }
        self.leave_out_links_to_secrets();
        self.share_out_the_room();
    }

    /// False if they are over the limit. Most of a scan's time goes here, so all the cores read folders.
    fn go_through_the_ordinary(&mut self) -> bool {
        let most = self.scanner.limits.entries;
        while let Some(last) = self.ordinary.last() {
            // A deep folder is quick to open only straight after its parent, so those go one by one.
            let is_deep = last.path.iter().count() > MAX_PARALLEL_DEPTH;
            let folders =
                self.ordinary
                    .split_off(if is_deep { self.ordinary.len() - 1 } else { 0 });
            let count = AtomicUsize::new(self.listing.found.len());
            let read_ahead = tasks::in_parallel(&folders, |folder| {
                most.checked_sub(count.load(Ordering::Relaxed))?;
                let contents = self.contents_of(folder, false, most + 1).ok()?;
                count.fetch_add(contents.count, Ordering::Relaxed);
                Some(contents)
            });
            for (folder, contents) in folders.iter().zip(read_ahead) {
                if !self.go_through(folder, contents, false, most) {
                    return false;
                }
            }
        }
        true
    }

    /// False if the folder would take the listing past `most` entries.
    fn go_through(
        &mut self,
        folder: &Unlisted,
        read_ahead: Option<Contents>,
        is_ignored: bool,
        most: usize,
    ) -> bool {
        let room = most.saturating_sub(self.listing.found.len());
        let read_now = || self.contents_of(folder, is_ignored, room + 1).ok();
        let Some(contents) = read_ahead.or_else(read_now) else {
            self.leave_out(&folder.path, Why::Unreadable);
            return true;
        };
        if contents.has_a_build_marker && self.may_leave_out(&folder.path) {
            self.leave_out(&folder.path, Why::Build);
            return true;
        }
        if contents.count > room {
            return false;
        }
        self.known_and_found += contents.known_count;
        for (path, sighting) in contents.sightings {
            self.add(path, sighting, &contents.rules);
        }
        true
    }

    /// It changes nothing, so several threads can call it. All that can be is therefore done here.
    fn contents_of(
        &self,
        folder: &Unlisted,
        is_ignored: bool,
        most: usize,
    ) -> io::Result<Contents> {
        let entries = self.scanner.folders.entries(&folder.path, most)?;
        let real = self.scanner.root.join(&folder.path);
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let mut rules = folder.rules.clone();
        if !is_ignored && walk::IGNORE_FILES.into_iter().any(has) {
            Arc::make_mut(&mut rules).push(walk::rules_of(&real));
        }
        let ignores =
            |path: &Path, is_folder: bool| is_ignored || walk::is_ignored(path, is_folder, &rules);
        let has_a_build_marker = BUILD_MARKERS
            .iter()
            .any(|it| has(it) && ignores(&real.join(it), false));

        let count = entries.len();
        let mut known_count = 0;
        let mut sightings = Vec::with_capacity(count);
        for (name, metadata) in entries {
            let path = joined(&folder.path, &name);
            let Some(mut sighting) = self.scanner.judge(&path, metadata) else {
                continue;
            };
            if let Some(known) = self.known.get(&path) {
                sighting.compare_with(known);
                known_count += 1;
            }
            sighting.is_ignored = ignores(&joined(&real, name), sighting.metadata.is_dir());
            self.apply_earlier_reason(&path, &mut sighting);
            sightings.push((path, sighting));
        }
        Ok(Contents {
            sightings,
            count,
            known_count,
            rules,
            has_a_build_marker,
        })
    }

    fn add(&mut self, path: PathBuf, mut sighting: Sighting, rules: &Arc<Vec<Gitignore>>) {
        let is_ignored = sighting.is_ignored;
        if sighting.metadata.is_dir() && sighting.left_out.is_none() {
            let is_built = is_ignored && BUILD_FOLDERS.iter().any(|it| name_of(&path) == *it);
            let unlisted = Unlisted {
                path: path.clone(),
                rules: rules.clone(),
            };
            if is_built && self.may_leave_out(&path) {
                sighting.left_out = Some(Why::Build);
            } else if path.as_os_str().len() > MAX_PATH_BYTES {
                sighting.left_out = Some(Why::Deep);
            } else if is_ignored {
                self.ignored.push_back(unlisted);
            } else {
                self.ordinary.push(unlisted);
            }
        }
        self.listing.found.insert(path, sighting);
    }

    /// What had no copy gets none, unless it has turned out to be a secret.
    fn apply_earlier_reason(&self, path: &Path, sighting: &mut Sighting) {
        if sighting.left_out != Some(Why::Secret) {
            sighting.left_out = self.earlier_reason(path, sighting).or(sighting.left_out);
        }
    }

    fn earlier_reason(&self, path: &Path, sighting: &Sighting) -> Option<Why> {
        let identity = entry::identity(&sighting.metadata);
        let inherited = identity.and_then(|it| self.inherited.get(&it).copied());
        if inherited.is_some() || !self.is_mid_work || sighting.is_unchanged() {
            return inherited;
        }
        self.known.get(path)?.left_out()
    }

    /// Not the workspace itself, nor a folder whose files had copies when the work began.
    fn may_leave_out(&self, folder: &Path) -> bool {
        !folder.as_os_str().is_empty() && !self.is_covered(folder)
    }

    fn is_covered(&self, path: &Path) -> bool {
        self.is_mid_work
            && self
                .known
                .get(path)
                .is_some_and(|it| it.left_out().is_none())
    }

    fn leave_out(&mut self, folder: &Path, why: Why) {
        if self.is_covered(folder) {
            if why == Why::NoRoom {
                self.listing.gap = Some(TOO_MANY);
                return;
            }
            self.listing.gap = Some(CLOSED);
        }
        if let Some(sighting) = self.listing.found.get_mut(folder) {
            sighting.left_out = Some(why);
        }
    }

    /// A known path that the listing did not reach has not for that reason been deleted.
    fn find_the_unlisted(&mut self) {
        for path in self.not_found() {
            if let Some(mut sighting) = self.scanner.look_exactly(&path) {
                sighting.compare_with(&self.known[&path]);
                self.apply_earlier_reason(&path, &mut sighting);
                self.listing.found.insert(path, sighting);
            }
        }
    }

    fn not_found(&self) -> Vec<PathBuf> {
        if self.known_and_found == self.known.len() {
            return Vec::new();
        }
        let missing = self
            .known
            .keys()
            .filter(|path| !self.listing.found.contains_key(*path));
        let mut missing = Vec::from_iter(missing.cloned());
        missing.sort();
        missing
    }

    /// A hard link is the same bytes under another name.
    fn leave_out_links_to_secrets(&mut self) {
        let mut shared = Vec::from_iter(self.listing.found.values_mut());
        shared.retain(|it| entry::is_shared(&it.metadata));
        let secrets = shared.iter().filter(|it| it.left_out == Some(Why::Secret));
        let secrets: HashSet<_> = secrets.map(|it| entry::identity(&it.metadata)).collect();
        for sighting in shared {
            if secrets.contains(&entry::identity(&sighting.metadata)) {
                sighting.left_out = Some(Why::Secret);
            }
        }
    }

    /// Ignored files get what room is left over. During work, those that had a copy keep it.
    fn share_out_the_room(&mut self) {
        let mut room = self.scanner.limits.workspace_bytes;
        if self
            .listing
            .found
            .values()
            .map(Sighting::bytes)
            .sum::<u64>()
            <= room
        {
            return;
        }
        let mut all = Vec::from_iter(&mut self.listing.found);
        all.sort_by_cached_key(|(path, it)| {
            let is_new = self.known.get(*path).and_then(Entry::hash).is_none();
            (
                self.is_mid_work && is_new,
                it.is_ignored,
                is_new,
                it.bytes(),
            )
        });
        for (_, sighting) in all {
            match room.checked_sub(sighting.bytes()) {
                Some(left) => room = left,
                None => {
                    sighting.left_out = Some(Why::NoRoom);
                    self.listing.is_too_large |= !sighting.is_ignored;
                }
            }
        }
    }
}
