//! Lists what a workspace holds, and decides which of it gets a copy. No file is read here.

use crate::entry::{self, Entry, Files, Identity, Why};
use crate::folders::name_of;
use crate::scan::{Scanner, Sighting};
use crate::scope::Scope;
use cap_std::fs::Metadata;
use ignore::gitignore::Gitignore;
use std::collections::{HashMap, HashSet, VecDeque};
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::rc::Rc;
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
const TOO_MANY: &str = "This turn made too many files for all of them to be recorded.";
const CLOSED: &str = "This turn made a folder unreadable, so what it added there is not recorded.";

pub struct Listing {
    pub found: HashMap<PathBuf, Sighting>,
    /// Whether it is over the limits even without what is ignored.
    pub is_too_large: bool,
    /// What the work under way has put out of our sight.
    pub gap: Option<&'static str>,
}

/// A folder that has been found, and not yet gone through.
struct Unlisted {
    path: PathBuf,
    /// From the ignore files above it. The outermost comes first.
    rules: Rc<Vec<Gitignore>>,
}

struct Lister<'a> {
    scanner: &'a Scanner<'a>,
    known: &'a Files,
    is_mid_work: bool,
    /// What stays left out whatever it is renamed to.
    inherited: HashMap<Identity, Why>,
    listing: Listing,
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
        if let Some(why) = entry.left_out().filter(|why| is_mid_work || *why == Why::Secret) {
            inherited.extend(entry.identity().map(|identity| (identity, why)));
        }
    }
    let mut lister = Lister {
        scanner,
        known,
        is_mid_work,
        inherited,
        listing: Listing { found: HashMap::new(), is_too_large: false, gap: None },
        ordinary: Vec::new(),
        ignored: VecDeque::new(),
    };
    match scope {
        Scope::File { path, .. } => lister.list_file(Path::new(path)),
        Scope::Workspace => lister.list_workspace(),
    }
    Ok(lister.listing)
}

impl Lister<'_> {
    /// A file tool's one file gets its copy wherever it is.
    fn list_file(&mut self, file: &Path) {
        for path in file.ancestors() {
            let Some(mut sighting) = self.scanner.look(path) else { continue };
            let earlier = self.earlier_reason(path, &sighting.metadata);
            let earlier = earlier.filter(|why| path != file || *why == Why::Secret);
            sighting.left_out = sighting.left_out.or(earlier);
            self.listing.found.insert(path.to_owned(), sighting);
        }
    }

    fn list_workspace(&mut self) {
        let limits = self.scanner.limits;
        let rules = Rc::new(walk::rules_above(self.scanner.root, self.scanner.root));
        self.ordinary.push(Unlisted { path: PathBuf::new(), rules });
        while let Some(folder) = self.ordinary.pop() {
            if !self.go_through(&folder, false, limits.entries) {
                self.listing.is_too_large = true;
                self.listing.gap = Some(TOO_MANY);
                break;
            }
        }
        // The shallowest come first, so that `data/dev.db` does not lose to `data/images/`.
        let most = self.listing.found.len() + limits.ignored_entries;
        while let Some(folder) = self.ignored.pop_front() {
            if !self.go_through(&folder, true, most) {
                self.leave_out(&folder.path, Why::NoRoom);
            }
        }
        if self.is_mid_work {
            self.find_the_unlisted();
        }
        self.leave_out_links_to_secrets();
        self.share_out_the_room();
    }

    /// False if the folder would take the listing past `most` entries.
    fn go_through(&mut self, folder: &Unlisted, is_ignored: bool, most: usize) -> bool {
        let room = most.saturating_sub(self.listing.found.len());
        let Ok(entries) = self.entries_of(&folder.path, room + 1) else {
            self.leave_out(&folder.path, Why::Unreadable);
            return true;
        };
        let real = self.scanner.root.join(&folder.path);
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        let mut rules = folder.rules.clone();
        if !is_ignored && walk::IGNORE_FILES.into_iter().any(has) {
            Rc::make_mut(&mut rules).push(walk::rules_of(&real));
        }
        let ignores =
            |path: &Path, is_folder: bool| is_ignored || walk::is_ignored(path, is_folder, &rules);
        let is_marked = BUILD_MARKERS.iter().any(|it| has(it) && ignores(&real.join(it), false));
        if is_marked && self.may_leave_out(&folder.path) {
            self.leave_out(&folder.path, Why::Build);
            return true;
        }
        if entries.len() > room {
            return false;
        }
        for (name, metadata) in entries {
            let is_ignored = ignores(&real.join(&name), metadata.is_dir());
            self.add(folder.path.join(name), metadata, is_ignored, &rules);
        }
        true
    }

    fn entries_of(&self, path: &Path, most: usize) -> io::Result<Vec<(OsString, Metadata)>> {
        let folder = self.scanner.folders.open(path)?;
        let mut entries = Vec::new();
        for entry in folder.entries()?.take(most) {
            let name = entry?.file_name();
            match folder.symlink_metadata(&name) {
                Ok(metadata) => entries.push((name, metadata)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                // Windows won't describe a file that another program has locked.
                Err(_) if cfg!(windows) => {}
                Err(error) => return Err(error),
            }
        }
        // In order, so that the same folders get the room in every scan.
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(entries)
    }

    fn add(
        &mut self,
        path: PathBuf,
        metadata: Metadata,
        is_ignored: bool,
        rules: &Rc<Vec<Gitignore>>,
    ) {
        let Some(mut sighting) = self.scanner.judge(&path, metadata) else { return };
        sighting.is_ignored = is_ignored;
        self.apply_earlier_reason(&path, &mut sighting);
        if sighting.metadata.is_dir() && sighting.left_out.is_none() {
            let is_built = is_ignored && BUILD_FOLDERS.iter().any(|it| name_of(&path) == *it);
            let unlisted = Unlisted { path: path.clone(), rules: rules.clone() };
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
            sighting.left_out = self.earlier_reason(path, &sighting.metadata).or(sighting.left_out);
        }
    }

    fn earlier_reason(&self, path: &Path, metadata: &Metadata) -> Option<Why> {
        let inherited = entry::identity(metadata).and_then(|it| self.inherited.get(&it).copied());
        if inherited.is_some() || !self.is_mid_work {
            return inherited;
        }
        self.known.get(path)?.left_out()
    }

    /// Not the workspace itself, nor a folder whose files had copies when the work began.
    fn may_leave_out(&self, folder: &Path) -> bool {
        !folder.as_os_str().is_empty() && !self.is_covered(folder)
    }

    fn is_covered(&self, path: &Path) -> bool {
        self.is_mid_work && self.known.get(path).is_some_and(|it| it.left_out().is_none())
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
        let mut missing = Vec::from_iter(self.known.keys());
        missing.retain(|path| !self.listing.found.contains_key(*path));
        missing.sort();
        for path in missing {
            if let Some(mut sighting) = self.scanner.look_exactly(path) {
                self.apply_earlier_reason(path, &mut sighting);
                self.listing.found.insert(path.clone(), sighting);
            }
        }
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
        if self.listing.found.values().map(Sighting::bytes).sum::<u64>() <= room {
            return;
        }
        let mut all = Vec::from_iter(&mut self.listing.found);
        all.sort_by_cached_key(|(path, it)| {
            let is_new = self.known.get(*path).and_then(Entry::hash).is_none();
            (self.is_mid_work && is_new, it.is_ignored, is_new, it.bytes())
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
