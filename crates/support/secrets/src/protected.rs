//! The files that tools must keep away from. `.env` files and the agent's own are off limits. Those
//! in [`secret_places`] are secret: a tool gets one only with a person's yes. A file can have many
//! names, so each is known by where it really is and by its identity on the disk.

use crate::open;
use crate::own_files::{AGREED_FOLDERS, Own, PROMPT_HISTORY, SAVES, SETTINGS, own, store_files};
use crate::paths::{Identity, follow, follow_from_its_folder, identity, identity_at};
use crate::paths::{is_env_file, is_within, plain};
use crate::restricted::Restricted;
use crate::search::{self, SEARCHED_ENTRIES, files_under};
use crate::secret_places::{self, is_in_a_secret_folder, is_secret_file};
use anyhow::Result;
use cap_fs_ext::MetadataExt;
use cap_std::fs::{Dir, File, Metadata};
use std::collections::HashSet;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// What is protected, as seen from one workspace at one moment.
#[derive(Default)]
pub struct Protected {
    root: PathBuf,
    pub restricted: Arc<Restricted>,
    /// These two are off limits.
    pub paths: Vec<PathBuf>,
    identities: HashSet<Identity>,
    /// These two are secret, whatever they are called in the workspace.
    secret_paths: Vec<PathBuf>,
    secret_identities: HashSet<Identity>,
}

impl Protected {
    /// The names come from the last [`search`]. Where each leads is looked up afresh.
    pub fn around(root: &Path) -> Self {
        let found = search::in_workspace(root);
        found
            .env_files
            .iter()
            .chain(&found.secret_files)
            .chain(&found.denied_files)
            .for_each(|it| search::hide_values_of(it));
        let mut protected = Self::with_env_files(root, found.env_files.iter().cloned());
        protected.add_secrets(&found.secret_files);
        protected.identities.extend(
            found
                .denied_files
                .iter()
                .filter_map(|file| identity_at(file)),
        );
        protected
    }

    /// For one who has found the workspace's `.env` files already.
    pub fn with_env_files(root: &Path, found: impl IntoIterator<Item = PathBuf>) -> Self {
        let Own {
            homes, mut files, ..
        } = own().clone();
        let mut protected = Self {
            root: root.into(),
            restricted: Restricted::of(root),
            ..Self::default()
        };
        for home in homes {
            files.extend(store_files(&home));
            files.extend(
                [".env", SETTINGS, PROMPT_HISTORY, AGREED_FOLDERS].map(|name| home.join(name)),
            );
            // Someone who works inside that folder must still reach their own files.
            protected.paths.push(if root.starts_with(&home) {
                home.join(SAVES)
            } else {
                home
            });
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
        let overlaps = |place: &&PathBuf| is_within(place, root) || is_within(root, place);
        self.secret_paths
            .extend(places.iter().filter(overlaps).cloned());
        // Any other that was found is known by its name, which is quicker than by a list.
        let links = found.iter().filter(|file| file.is_symlink());
        self.secret_paths
            .extend(links.filter_map(|link| follow(root, link)));
        self.secret_identities
            .extend(found.iter().filter_map(|file| identity_at(file)));
        self.secret_identities
            .extend(secret_places::users_linked_files());
    }

    /// Opens the file called `name` in `folder`, unless that is another name for one that is off limits.
    pub fn open(&self, folder: &Dir, name: &OsStr, write: bool) -> Result<File> {
        open::file(folder, name, write, |file| self.has_file(file))
    }

    /// Whether `real` is a secret place, or is in one. For most paths this does not touch the disk.
    pub fn is_secret(&self, real: &Path) -> bool {
        is_secret_file(real)
            || self.restricted.hides(real)
            || is_in_a_secret_folder(real, &self.root)
            || self.secret_paths.iter().any(|path| is_within(real, path))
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
        is_env_file(real)
            || self.restricted.is_off_limits(real)
            || self.paths.iter().any(|path| is_within(real, path))
    }

    pub fn has_file(&self, file: &Metadata) -> bool {
        identity(file).is_some_and(|id| self.identities.contains(&id))
    }

    /// By either test, without opening it.
    pub fn has(&self, real: &Path) -> bool {
        self.has_path(real) || identity_at(real).is_some_and(|id| self.identities.contains(&id))
    }
}

/// The secret places that are known without a search, by their real paths.
pub fn known_secret_places() -> Vec<PathBuf> {
    [secret_places::users_places(), &own().secrets].concat()
}

/// Whether `real` is git's own: in a `.git`, or the same file as one that is.
pub fn belongs_to_git(real: &Path, root: &Path) -> bool {
    if real
        .strip_prefix(root)
        .unwrap_or(real)
        .iter()
        .any(|part| plain(part) == ".git")
    {
        return true;
    }
    let file = real
        .metadata()
        .ok()
        .filter(|it| it.is_file())
        .map(Metadata::from_just_metadata);
    let shared = file
        .filter(|file| cfg!(unix) && file.nlink() > 1)
        .and_then(|it| identity(&it));
    let mut gits = real
        .ancestors()
        .filter_map(|it| dunce::canonicalize(it.join(".git")).ok());
    gits.any(|git| {
        let is_a_twin = |path: &Path| identity_at(path) == shared;
        real.starts_with(&git)
            || shared.is_some() && !files_under(&git, SEARCHED_ENTRIES, is_a_twin).is_empty()
    })
}
