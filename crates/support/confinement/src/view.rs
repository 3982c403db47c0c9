//! What a command sees outside the workspace. A list of what to hide could never be complete, so
//! this is a list of what to show: the system, the toolchains, git's files, and what the user names.
//!
//! It is made once, at the start. So no command can add to it, whatever it writes in the workspace.

use crate::{Policy, git, toolchains};
use secrets::paths::is_env_file;
use secrets::secret_places::is_secret_file;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

#[cfg(not(target_os = "macos"))]
const SYSTEM: &[&str] = &[
    "/bin",
    "/etc",
    "/gnu/store",
    "/home/linuxbrew/.linuxbrew",
    "/lib",
    "/lib32",
    "/lib64",
    "/nix/store",
    "/run/current-system",
    "/sbin",
    "/snap",
    "/sys/devices/system/cpu",
    "/usr",
];

#[cfg(target_os = "macos")]
const SYSTEM: &[&str] = &[
    "/Applications/Xcode.app",
    "/Library/Apple",
    "/Library/Developer",
    "/Library/Frameworks",
    "/Library/Java",
    "/System/Library",
    "/System/Volumes/Preboot",
    "/bin",
    "/dev",
    "/etc",
    "/nix/store",
    "/opt/homebrew",
    "/private/var/db",
    "/private/var/select",
    "/sbin",
    "/usr",
];

/// A build needs these, for its mirrors above all. They may hold a token too.
const BUILD_SETTINGS: &[&str] = &[".cargo/config", ".cargo/config.toml", ".config/go/env"];

/// Where people set variables, tokens among them, for one environment of a toolchain.
const START_UP_FILES: &[&str] = &[".condarc", "env_vars.sh", "npmrc", "postactivate"];
/// The folders of a toolchain that are not searched for secrets.
const BULK: &[&str] = &[
    ".git",
    "cache",
    "checkouts",
    "db",
    "include",
    "index",
    "lib",
    "node_modules",
    "pkgs",
    "share",
    "src",
    "test",
];
/// These two bound the search of each toolchain.
const TOOLCHAIN_DEPTH: usize = 5;
const MAX_ENTRIES: usize = 5000;

/// How deep in `/etc` we look for secrets.
#[cfg(unix)]
const SETTINGS_DEPTH: usize = 3;

#[derive(Default)]
pub struct View {
    /// The user's home folder. A command finds it empty, but for what is listed here.
    pub home: Option<PathBuf>,
    /// Real paths that exist. None lies inside another.
    pub shown: Vec<PathBuf>,
    /// The other names by which those are reached, each with the real path.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// Files that are shown without the credentials in them.
    pub settings: Vec<PathBuf>,
    /// The secrets among what is shown.
    pub hidden: Vec<PathBuf>,
    /// These are the user's, and may change, so they are searched for secrets before each command.
    pub searched: Vec<PathBuf>,
    pub repository: Option<git::Repository>,
    /// The repository that the workspace is a part of, if the rest of it is not shown.
    pub larger_repository: Option<PathBuf>,
}

impl View {
    pub fn find(root: &Path, policy: &Policy) -> Self {
        let named_home = std::env::home_dir().unwrap_or_default();
        let home = dunce::canonicalize(&named_home).ok();
        let mut paths = Vec::from_iter(SYSTEM.iter().map(PathBuf::from));
        let mut view = Self {
            home: home.clone(),
            ..Self::default()
        };

        // With no home folder, there is still a PATH.
        let base = home.as_deref().unwrap_or(&named_home);
        let users_git = git::users_files(root);
        paths.extend(toolchains::find(root, base));
        paths.extend(users_git.lists);
        let repository = git::Repository::around(root, base);
        view.searched
            .extend(repository.iter().flat_map(|it| it.folders.clone()));
        paths = paths
            .into_iter()
            .flat_map(|path| apart_from(base, path))
            .collect();

        view.searched.extend(
            policy
                .readable
                .iter()
                .flat_map(|it| with_linked_folders(it, root)),
        );
        paths.extend(view.searched.iter().cloned());
        view.searched = real_paths_outside(root, &view.searched);
        view.shown = real_paths_outside(root, &paths);
        view.add_links(root, &named_home, paths);

        let build_settings = BUILD_SETTINGS.iter().map(|name| base.join(name));
        let cargo_home = std::env::var_os("CARGO_HOME").map(PathBuf::from);
        let moved_settings = cargo_home.map(|folder| folder.join("config.toml"));
        let settings = users_git
            .settings
            .into_iter()
            .chain(build_settings)
            .chain(moved_settings);
        view.settings = settings
            .filter_map(|file| view.place_for(&file, root))
            .collect();
        view.settings.sort();
        view.settings.dedup();

        view.hidden = [private_system_files(), view.secrets_in_toolchains()].concat();
        view.repository = repository.clone();
        let top = repository.map(|it| it.top).filter(|top| top != root);
        view.larger_repository = top.filter(|top| !view.shows(top));
        view
    }

    pub fn shows(&self, real: &Path) -> bool {
        self.shown.iter().any(|shown| real.starts_with(shown))
    }

    fn add_links(&mut self, root: &Path, named_home: &Path, paths: Vec<PathBuf>) {
        let mut links = BTreeMap::new();
        for path in paths {
            let Ok(real) = dunce::canonicalize(&path) else {
                continue;
            };
            let path = self.under_the_real_home(&path, named_home);
            let is_plain =
                path.is_absolute() && !path.components().any(|it| it == Component::ParentDir);
            if is_plain && path != real {
                links.insert(path, real);
            }
        }
        links.extend(
            self.home
                .clone()
                .filter(|it| it != named_home)
                .map(|it| (named_home.into(), it)),
        );
        // A link that lies in what is shown is there already.
        let names = outermost(links.keys().cloned().collect());
        links
            .retain(|link, _| names.contains(link) && !self.shows(link) && !link.starts_with(root));
        self.links = links;
    }

    fn under_the_real_home(&self, path: &Path, named_home: &Path) -> PathBuf {
        match (&self.home, path.strip_prefix(named_home)) {
            (Some(home), Ok(rest)) => home.join(rest),
            _ => path.components().collect(),
        }
    }

    /// Where a command looks for a file of settings. `None` if there is no such file.
    fn place_for(&self, file: &Path, root: &Path) -> Option<PathBuf> {
        let real = dunce::canonicalize(file)
            .ok()
            .filter(|real| real.is_file())?;
        let named = self.under_the_real_home(file, &std::env::home_dir().unwrap_or_default());
        let is_there_already = self.shows(&named)
            || named.starts_with(root)
            || self.links.keys().any(|link| named.starts_with(link));
        if !is_there_already {
            return named.is_absolute().then_some(named);
        }
        // Then only a credential is a reason to cover it.
        secrets::git_settings::has_credentials(&real).then_some(real)
    }

    /// People keep a `.env` beside their scripts in `~/bin`, and tokens in an environment's start-up
    /// files. The libraries and the sources are most of a toolchain, and hold nothing of the user's.
    fn secrets_in_toolchains(&self) -> Vec<PathBuf> {
        let is_bulk =
            |entry: &DirEntry| entry.depth() > 0 && BULK.iter().any(|it| entry.file_name() == *it);
        let is_secret = |path: &PathBuf| {
            is_env_file(path)
                || is_secret_file(path)
                || START_UP_FILES.iter().any(|it| path.ends_with(it))
        };
        let mut secrets = Vec::new();
        for folder in self
            .shown
            .iter()
            .filter(|path| !SYSTEM.iter().any(|it| path.starts_with(it)))
        {
            if self.searched.contains(folder) {
                continue;
            }
            let walk = WalkDir::new(folder).max_depth(TOOLCHAIN_DEPTH).into_iter();
            let entries = walk
                .filter_entry(|entry| !is_bulk(entry))
                .flatten()
                .take(MAX_ENTRIES);
            secrets.extend(
                entries
                    .map(DirEntry::into_path)
                    .filter(is_secret)
                    .filter(|it| it.is_file()),
            );
        }
        secrets
    }
}

/// A folder of skills often holds links to the skills themselves. One in the workspace is a
/// stranger's, and leads nowhere.
fn with_linked_folders(folder: &Path, root: &Path) -> Vec<PathBuf> {
    let Ok(folder) = std::path::absolute(folder) else {
        return Vec::new();
    };
    let is_the_users = dunce::canonicalize(&folder).is_ok_and(|real| !real.starts_with(root));
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let skills =
        entries.filter(|it| is_the_users && it.is_symlink() && it.join("SKILL.md").exists());
    skills.chain([folder]).collect()
}

/// `path`, unless the home folder is in it. A system's folder, as with `/usr/home`, is then shown in
/// parts. Any other has come from a variable or a link, and is not shown at all.
fn apart_from(home: &Path, path: PathBuf) -> Vec<PathBuf> {
    let Ok(real) = dunce::canonicalize(&path) else {
        return Vec::new();
    };
    if !home.starts_with(&real) {
        return vec![path];
    }
    let is_the_systems = real != home && SYSTEM.iter().any(|it| real == Path::new(it));
    let parts = real
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    parts
        .filter(|part| is_the_systems && !part.is_symlink() && !home.starts_with(part))
        .collect()
}

/// Those that lie inside no other.
pub(crate) fn outermost(paths: BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(paths);
    paths.dedup_by(|next, kept| next.starts_with(kept));
    paths
}

fn real_paths_outside(root: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
    let real_paths = paths
        .iter()
        .filter_map(|path| dunce::canonicalize(path).ok());
    outermost(BTreeSet::from_iter(
        real_paths.filter(|real| !real.starts_with(root)),
    ))
}

/// What is in `/etc`, and is not for every user to read, but is open to us. That is chiefly as root.
#[cfg(unix)]
fn private_system_files() -> Vec<PathBuf> {
    use std::os::unix::fs::PermissionsExt;
    let mut private = Vec::new();
    let mut walk = WalkDir::new("/etc")
        .min_depth(1)
        .max_depth(SETTINGS_DEPTH)
        .into_iter();
    while let Some(entry) = walk.next() {
        let Some(entry) = entry.ok().filter(|entry| !entry.path_is_symlink()) else {
            continue;
        };
        let Ok(metadata) = entry.metadata() else {
            continue;
        };
        if metadata.permissions().mode() & 0o004 != 0 || metadata.len() == 0 {
            continue;
        }
        if metadata.is_dir() {
            walk.skip_current_dir();
        }
        if rustix::fs::access(entry.path(), rustix::fs::Access::READ_OK).is_ok() {
            private.push(entry.into_path());
        }
    }
    private
}

#[cfg(not(unix))]
fn private_system_files() -> Vec<PathBuf> {
    Vec::new()
}
