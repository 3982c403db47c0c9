//! The system protects paths, and a policy speaks of names. So before each command we find the
//! paths. Afterwards we find them again, because one that did not exist could not be protected.

use super::{Policy, git};
use crate::host::protected::{
    Identity, Protected, follow, identity_at, is_env_file, plain, protect_file,
};
use crate::host::workspace::printable;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// How deep in a read-only folder we look for links that lead back into the workspace.
const LINK_DEPTH: usize = 3;

#[derive(Clone, Default)]
pub struct Survey {
    pub(super) root: PathBuf,
    /// These two have real paths that exist, and none lies inside another of its list.
    pub(super) read_only: Vec<PathBuf>,
    pub(super) hidden: Vec<PathBuf>,
    /// All that should be read-only, whether or not it exists.
    guarded: BTreeSet<PathBuf>,
    /// For each protected path in the workspace: where it links to, and which file it is.
    marks: BTreeMap<PathBuf, (Option<PathBuf>, Option<Identity>)>,
}

/// What a walk through the workspace turns up.
#[derive(Default)]
struct Found {
    named: Vec<PathBuf>,
    git_folders: Vec<PathBuf>,
    env_files: Vec<PathBuf>,
    /// A command could unlock one, and find whatever we could not.
    unreadable: Vec<PathBuf>,
}

impl Survey {
    pub(super) fn take(root: &Path, policy: &Policy) -> Self {
        Self::of(root, policy, walk(root, policy))
    }

    /// Quick, and blind to what is in the workspace. It is only for a command of our own.
    pub(super) fn outside(root: &Path, policy: &Policy) -> Self {
        Self::of(root, policy, Found::default())
    }

    /// The protected paths that have been made, moved or replaced since `earlier`.
    pub fn changes_since(&self, earlier: &Survey) -> Vec<String> {
        let paths = self.marks.keys().chain(earlier.marks.keys());
        let changed = paths.filter(|path| self.marks.get(*path) != earlier.marks.get(*path));
        let outermost = outermost(changed.cloned().collect());
        outermost
            .iter()
            .map(|path| printable(path.strip_prefix(&self.root).unwrap_or(path)))
            .collect()
    }

    pub(super) fn guards(&self, path: &Path) -> bool {
        self.guarded.iter().any(|guarded| self.holds(guarded) && path.starts_with(guarded))
    }

    fn of(root: &Path, policy: &Policy, found: Found) -> Self {
        let mut survey = Self { root: root.into(), ..Self::default() };
        let mut paths = [found.named, policy.read_only.clone(), git::users_paths(root)].concat();
        let enclosing = root.ancestors().map(|folder| folder.join(".git"));
        for folder in found.git_folders.into_iter().chain(enclosing.filter(|it| it.exists())) {
            paths.extend(git::paths_of(&folder));
        }
        survey.guard(paths);
        survey.hide(policy, found.env_files, found.unreadable);
        survey
    }

    fn guard(&mut self, mut paths: Vec<PathBuf>) {
        while let Some(path) = paths.pop() {
            self.mark(&path);
            let real = target_of(&path);
            // A skill may link to the very project that it is in. That can't lock all of it.
            if self.root.starts_with(&real) || !self.guarded.insert(real.clone()) {
                continue;
            }
            self.mark(&real);
            if !real.join("HEAD").exists() {
                let inside = WalkDir::new(&real).max_depth(LINK_DEPTH).into_iter().flatten();
                let links = inside.filter(|it| it.path_is_symlink()).map(|it| it.into_path());
                paths.extend(links.filter(|link| self.holds(&target_of(link))));
            }
        }
        self.read_only = outermost(self.guarded.iter().filter(|it| it.exists()).cloned().collect());
    }

    fn hide(&mut self, policy: &Policy, env_files: Vec<PathBuf>, unreadable: Vec<PathBuf>) {
        // Or one command could delete the link, and the next read what it led to.
        let links = env_files.iter().filter(|it| it.is_symlink() && it.is_file());
        links.for_each(|link| protect_file(link));

        let own = Protected::with_env_files(&self.root, env_files.clone()).paths;
        let mut hidden = BTreeSet::new();
        for path in policy.hidden.iter().chain(&own).chain(&env_files) {
            self.mark(path);
            hidden.extend(dunce::canonicalize(path));
        }
        // People link what they don't want kept to /dev/null.
        hidden.retain(|path| !path.starts_with("/dev") || path.starts_with(&self.root));
        hidden.extend(other_names(&self.root, &hidden));
        // In a folder that can be listed but not entered, nothing can be told apart. It goes whole.
        let locked =
            env_files.into_iter().filter(|it| it.symlink_metadata().is_err() && !is_gone(it));
        for path in locked.chain(unreadable) {
            let reachable = path.ancestors().find(|it| it.symlink_metadata().is_ok());
            let folder = reachable.unwrap_or(&path).to_owned();
            self.marks.insert(folder.clone(), (None, None));
            hidden.insert(folder);
        }
        self.hidden = outermost(hidden);
    }

    fn mark(&mut self, path: &Path) {
        if self.holds(path) && path.symlink_metadata().is_ok() {
            self.marks.insert(path.into(), (path.read_link().ok(), identity_at(path)));
        }
    }

    fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && path != self.root
    }
}

/// It heeds no ignore file and skips no large folder, because a command could hide things in those.
fn walk(root: &Path, policy: &Policy) -> Found {
    let (mut found, mut folders) = (Found::default(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        let Ok(entries) = folder.read_dir() else {
            found.unreadable.extend(Some(folder).filter(|it| !is_gone(it)));
            continue;
        };
        for entry in entries.flatten() {
            let (name, is_folder) =
                (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
            if is_named(&name, policy) {
                found.named.push(entry.path());
            }
            if is_env_file(Path::new(&name)) && !entry.path().is_dir() {
                found.env_files.push(entry.path());
            }
            if name == "HEAD" && git::is_git_folder(&folder) {
                found.git_folders.push(folder.clone());
            }
            if name == ".git" {
                found.git_folders.push(entry.path());
            } else if is_folder {
                folders.push(entry.path());
            }
        }
    }
    found
}

fn is_gone(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

pub(super) fn is_named(name: &OsStr, policy: &Policy) -> bool {
    // The first letter rules out nearly every name, and quickly.
    let initial = name.as_encoded_bytes().first().copied().unwrap_or_default();
    let mut alike = policy
        .read_only_names
        .iter()
        .filter(|it| it.bytes().next().is_some_and(|it| it.eq_ignore_ascii_case(&initial)));
    alike.any(|it| it.eq_ignore_ascii_case(&plain(name)))
}

/// Where `path` leads, or will once its target has been made.
fn target_of(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let dangling = || follow(&dunce::canonicalize(path.parent()?).ok()?, &path.read_link().ok()?);
    follow(Path::new(""), &path).or_else(dangling).unwrap_or_else(|| path.clone())
}

/// The hard links in the workspace to any of these files.
fn other_names(root: &Path, files: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    use cap_fs_ext::MetadataExt;
    let is_shared = |path: &&PathBuf| {
        let file = path.metadata().map(cap_std::fs::Metadata::from_just_metadata);
        file.is_ok_and(|it| it.is_file() && it.nlink() > 1)
    };
    let shared: Vec<_> = files.iter().filter(is_shared).filter_map(|it| identity_at(it)).collect();
    if shared.is_empty() {
        return Vec::new();
    }
    let all = WalkDir::new(root).into_iter().flatten().filter(|it| it.file_type().is_file());
    let paths = all.map(|it| it.into_path());
    paths.filter(|path| identity_at(path).is_some_and(|it| shared.contains(&it))).collect()
}

fn outermost(paths: BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(paths);
    paths.dedup_by(|next, kept| next.starts_with(kept));
    paths
}
