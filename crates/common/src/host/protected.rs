//! The files that tools must keep away from. `.env` files and the agent's own are off limits. Those
//! in [`secret_places`] are secret: a tool gets one only with a person's yes. A file can have many
//! names, so each is known by where it really is and by its identity on the disk.

use super::secret_places::{self, is_secret_file, is_secret_folder};
use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use std::collections::{HashSet, VecDeque};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) const STORE: &str = "agent.db";
pub(crate) const PROMPT_HISTORY: &str = "prompt-history";
pub(crate) const AGREED_FOLDERS: &str = "agreed-folders";
pub(super) const SAVES: &str = "saves";
/// How many entries, the shallowest first, are searched for the other names of protected files.
const SEARCHED_ENTRIES: usize = 20_000;
const NEAR_THE_TOP: usize = 2000;

/// The device and the inode.
pub(super) type Identity = (u64, u64);

/// This belongs to the process, and not to a workspace: so do the database's locks.
#[derive(Clone)]
struct Own {
    homes: Vec<PathBuf>,
    files: Vec<PathBuf>,
    /// The secret files that a `.env` names.
    secrets: Vec<PathBuf>,
}

fn own() -> MutexGuard<'static, Own> {
    static OWN: Mutex<Own> =
        Mutex::new(Own { homes: Vec::new(), files: Vec::new(), secrets: Vec::new() });
    OWN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps tools out of a folder of the agent's own, which need not exist yet.
pub(crate) fn protect_home(home: &Path) {
    let mut own = own();
    if let Some(home) = from_here(home).filter(|home| !own.homes.contains(home)) {
        own.homes.push(home);
    }
}

/// Keeps every tool of this process away from `file`, under any name. It need not exist yet.
pub fn protect_file(file: &Path) {
    let mut own = own();
    if let Some(file) = from_here(file).filter(|file| !own.files.contains(file)) {
        own.files.push(file);
    }
}

/// Adds to the secret places. `files` are real paths.
pub(super) fn add_secret_files(files: Vec<PathBuf>) {
    let mut own = own();
    for file in files {
        if !own.secrets.contains(&file) {
            own.secrets.push(file);
        }
    }
}

/// Only SQLite may open these. Closing a file drops every lock that the process has on it, and
/// another process would then take the live log for a leftover and delete it.
pub(super) fn is_store(file: &Metadata) -> bool {
    let homes = own().homes.clone();
    let mut parts = homes.iter().flat_map(|home| store_files(home));
    identity(file).is_some_and(|id| parts.any(|part| identity_at(&part) == Some(id)))
}

/// What is protected, as seen from one workspace at one moment.
#[derive(Default)]
pub(super) struct Protected {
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
pub(super) fn hide_values_near_the_top(root: &Path) {
    static DONE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut done = DONE.lock().unwrap_or_else(PoisonError::into_inner);
    if !done.iter().any(|it| it == root) {
        done.push(root.into());
        visit_files_under(root, NEAR_THE_TOP, |path| hide_values_of(&path));
    }
}

/// If `file` is a file of variables, its secrets are hidden in results from now on.
pub(super) fn hide_values_of(file: &Path) {
    if is_env_file(file) || secret_places::is_file_of_variables(file) {
        super::hidden_values::hide_values_in(file, crate::secret::Origin::Workspace);
    }
}

/// The secret places that are known without a search, by their real paths.
pub(super) fn known_secret_places() -> Vec<PathBuf> {
    [secret_places::users_places(), &own().secrets].concat()
}

/// A folder of that name counts as being in itself.
pub(super) fn is_in_a_secret_folder(real: &Path, root: &Path) -> bool {
    // Splitting a path is slow, and most have no part that begins with a dot.
    let bytes = real.as_os_str().as_encoded_bytes();
    let below = bytes.strip_prefix(root.as_os_str().as_encoded_bytes()).unwrap_or(bytes);
    let has_a_dotted_part = below.starts_with(b".")
        || below.windows(2).any(|pair| matches!(pair, [b'/' | b'\\', b'.']));
    has_a_dotted_part && real.strip_prefix(root).unwrap_or(real).iter().any(is_secret_folder)
}

pub(super) fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    if !matches!(name.as_encoded_bytes(), [b'.' | b'#' | b'~', ..]) {
        return false; // it is asked of every file in a workspace, so most must be quick
    }
    let name = plain(name);
    let is_template = [".example", ".sample", ".template"].iter().any(|it| name.ends_with(it));
    // Editors call their backups `.env~` and `#.env#`.
    name.trim_matches(['~', '#']) == ".env" || name.starts_with(".env.") && !is_template
}

/// Whether `real` is git's own: in a `.git`, or the same file as one that is.
pub(super) fn belongs_to_git(real: &Path, root: &Path) -> bool {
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

/// Follows links a part at a time, so that neither `link/..` nor `missing/../link` slips by.
/// `None` for a link that leads nowhere: writing through it could create a file anywhere.
pub(super) fn follow(base: &Path, path: &Path) -> Option<PathBuf> {
    let mut real = base.to_owned();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::Prefix(_) | Component::RootDir => real.push(part),
            Component::Normal(name) => {
                real.push(name);
                if real.symlink_metadata().is_ok() {
                    real = dunce::canonicalize(&real).ok()?;
                }
            }
        }
    }
    Some(real)
}

/// The same for an absolute path of our own. Its folder is nearly always there, and to find that in
/// one step takes half as many calls to the system.
pub(super) fn follow_from_its_folder(path: &Path) -> Option<PathBuf> {
    let folder = path.parent().and_then(|folder| dunce::canonicalize(folder).ok());
    match folder.zip(path.file_name()) {
        Some((folder, name)) => follow(&folder, Path::new(name)),
        None => follow(Path::new(""), path),
    }
}

/// macOS and Windows ignore case, and Windows ignores trailing dots, spaces and `:stream` too.
pub(super) fn plain(name: &OsStr) -> String {
    let name = name.to_string_lossy().to_lowercase();
    name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']).to_owned()
}

fn from_here(path: &Path) -> Option<PathBuf> {
    follow(Path::new(""), &std::path::absolute(path).ok()?)
}

/// SQLite keeps its side files beside the real file, wherever a link has put that.
fn store_files(home: &Path) -> [PathBuf; 4] {
    let mut real = home.join(STORE);
    // We get here for every small file that we read, and to follow a path is slow.
    if real.is_symlink() {
        real = follow(home, Path::new(STORE)).unwrap_or(real);
    }
    ["", "-wal", "-shm", "-journal"].map(|suffix| {
        let mut name = real.clone().into_os_string();
        name.push(suffix);
        name.into()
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

/// Windows tells a file's identity only to one who has opened it.
fn identity(file: &Metadata) -> Option<Identity> {
    cfg!(unix).then(|| (file.dev(), file.ino()))
}

pub(super) fn identity_at(path: &Path) -> Option<Identity> {
    identity(&Metadata::from_just_metadata(path.metadata().ok()?))
}

pub(super) fn has_other_names(file: &Path) -> bool {
    let metadata = file.metadata().map(Metadata::from_just_metadata);
    cfg!(unix) && metadata.is_ok_and(|it| it.is_file() && it.nlink() > 1)
}
