//! The files that tools must keep away from. `.env` files and the agent's own are off limits. Those
//! in [`secret_places`] are secret: a tool gets one only with a person's yes. A file can have many
//! names, so each is known by where it really is and by its identity on the disk.

use crate::open;
use crate::own_files::{AGREED_FOLDERS, Own, PROMPT_HISTORY, SAVES, own, store_files};
use crate::paths::{Identity, follow, follow_from_its_folder, identity, identity_at};
use crate::paths::{is_env_file, plain};
use crate::secret_places::{self, is_secret_file, is_secret_folder};
use anyhow::Result;
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File, Metadata};
use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// How many entries, the shallowest first, are searched for the other names of protected files.
const SEARCHED_ENTRIES: usize = 20_000;
const NEAR_THE_TOP: usize = 2000;

/// What is protected, as seen from one workspace at one moment.
#[derive(Default)]
pub struct Protected {
    root: PathBuf,
    /// These two are off limits.
    pub paths: Vec<PathBuf>,
    identities: HashSet<Identity>,
    /// These two are secret, whatever they are called in the workspace.
    secret_paths: Vec<PathBuf>,
    secret_identities: HashSet<Identity>,
}

impl Protected {
    pub fn around(root: &Path) -> Self {
        let mut env_files = Vec::new();
        let mut secret_files = Vec::new();
        visit_files_under(root, SEARCHED_ENTRIES, |path| {
            if is_env_file(&path) {
                env_files.push(path);
            } else if is_secret_file(&path) || is_in_a_secret_folder(&path, root) {
                secret_files.push(path);
            }
        });
        env_files.iter().chain(&secret_files).for_each(|file| hide_values_of(file));
        let mut protected = Self::with_env_files(root, env_files);
        protected.add_secrets(&secret_files);
        protected
    }

    /// For one who has found the workspace's `.env` files already.
    pub fn with_env_files(root: &Path, found: impl IntoIterator<Item = PathBuf>) -> Self {
        let Own { homes, mut files, .. } = own().clone();
        let mut protected = Self { root: root.into(), ..Self::default() };
        for home in homes {
            files.extend(store_files(&home));
            files.extend([".env", PROMPT_HISTORY, AGREED_FOLDERS].map(|name| home.join(name)));
            // Someone who works inside that folder must still reach their own files.
            protected.paths.push(if root.starts_with(&home) { home.join(SAVES) } else { home });
        }
        files.extend(root.ancestors().map(|folder| folder.join(".env")));
        files.extend(found);
        // Python users often have a folder called `.env`.
        for file in files.iter().filter(|file| !file.is_dir()) {
            protected.paths.extend(follow_from_its_folder(file));
            protected.identities.extend(identity_at(file));
        }
        protected
    }

    fn add_secrets(&mut self, found: &[PathBuf]) {
        let root = &self.root;
        let places = known_secret_places();
        let overlaps = |place: &&PathBuf| place.starts_with(root) || root.starts_with(place);
        self.secret_paths.extend(places.iter().filter(overlaps).cloned());
        // Any other that was found is known by its name, which is quicker than by a list.
        let links = found.iter().filter(|file| file.is_symlink());
        self.secret_paths.extend(links.filter_map(|link| follow(root, link)));
        self.secret_identities.extend(found.iter().filter_map(|file| identity_at(file)));
        self.secret_identities.extend(secret_places::users_linked_files());
    }

    /// Opens the file called `name` in `folder`, unless that is another name for one that is off limits.
    pub fn open(&self, folder: &Dir, name: &OsStr, write: bool) -> Result<File> {
        open::file(folder, name, write, |file| self.has_file(file))
    }

    /// Whether `real` is a secret place, or is in one. For most paths this does not touch the disk.
    pub fn is_secret(&self, real: &Path) -> bool {
        is_secret_file(real)
            || is_in_a_secret_folder(real, &self.root)
            || self.secret_paths.iter().any(|path| real.starts_with(path))
    }

    /// Whether `file` is a secret file, perhaps under a name that does not say so.
    pub fn has_secret_file(&self, file: &Metadata) -> bool {
        identity(file).is_some_and(|id| self.secret_identities.contains(&id))
    }

    /// By either test, without opening it.
    pub fn has_secret(&self, real: &Path) -> bool {
        self.is_secret(real)
            || identity_at(real).is_some_and(|id| self.secret_identities.contains(&id))
    }

    pub fn has_path(&self, real: &Path) -> bool {
        is_env_file(real) || self.paths.iter().any(|path| real.starts_with(path))
    }

    pub fn has_file(&self, file: &Metadata) -> bool {
        identity(file).is_some_and(|id| self.identities.contains(&id))
    }

    /// By either test, without opening it.
    pub fn has(&self, real: &Path) -> bool {
        self.has_path(real) || identity_at(real).is_some_and(|id| self.identities.contains(&id))
    }
}

/// For a command, which may come before any file tool has looked through the workspace. Files of
/// variables lie near the top, so this is a short look, and only the first command pays for it.
pub fn hide_values_near_the_top(root: &Path) {
    static DONE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut done = DONE.lock().unwrap_or_else(PoisonError::into_inner);
    if !done.iter().any(|it| it == root) {
        done.push(root.into());
        visit_files_under(root, NEAR_THE_TOP, |path| hide_values_of(&path));
    }
}

/// If `file` is a file of variables, its secrets are hidden in results from now on.
pub fn hide_values_of(file: &Path) {
    if is_env_file(file) || secret_places::is_file_of_variables(file) {
        crate::hidden_values::hide_values_in(file, text::redaction::Origin::Workspace);
    }
}

/// The secret places that are known without a search, by their real paths.
pub fn known_secret_places() -> Vec<PathBuf> {
    [secret_places::users_places(), &own().secrets].concat()
}

/// A folder of that name counts as being in itself.
pub fn is_in_a_secret_folder(real: &Path, root: &Path) -> bool {
    // Splitting a path is slow, and most have no part that begins with a dot.
    let bytes = real.as_os_str().as_encoded_bytes();
    let below = bytes.strip_prefix(root.as_os_str().as_encoded_bytes()).unwrap_or(bytes);
    let has_a_dotted_part = below.starts_with(b".")
        || below.windows(2).any(|pair| matches!(pair, [b'/' | b'\\', b'.']));
    has_a_dotted_part && real.strip_prefix(root).unwrap_or(real).iter().any(is_secret_folder)
}

/// Whether `real` is git's own: in a `.git`, or the same file as one that is.
pub fn belongs_to_git(real: &Path, root: &Path) -> bool {
    if real.strip_prefix(root).unwrap_or(real).iter().any(|part| plain(part) == ".git") {
        return true;
    }
    let file = real.metadata().ok().filter(|it| it.is_file()).map(Metadata::from_just_metadata);
    let shared = file.filter(|file| cfg!(unix) && file.nlink() > 1).and_then(|it| identity(&it));
    let mut gits = real.ancestors().filter_map(|it| dunce::canonicalize(it.join(".git")).ok());
    gits.any(|git| {
        let mut has_twin = false;
        if shared.is_some() {
            visit_files_under(&git, SEARCHED_ENTRIES, |path| {
                has_twin |= identity_at(&path) == shared
            });
        }
        real.starts_with(&git) || has_twin
    })
}

/// Visits whatever is not a folder. It pays no heed to `.gitignore`, which is where secrets are listed.
fn visit_files_under(root: &Path, max_entries: usize, mut visit: impl FnMut(PathBuf)) {
    let mut folders = VecDeque::from([root.to_owned()]);
    let mut searched = 0;
    while let Some(folder) = folders.pop_front().filter(|_| searched < max_entries) {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            searched += 1;
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                visit(entry.path());
            } else if ![".git", "node_modules"].iter().any(|name| entry.file_name() == *name) {
                folders.push_back(entry.path());
            }
        }
    }
}
