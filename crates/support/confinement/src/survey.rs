//! The system protects paths, and a policy speaks of names. So before each command we find the
//! paths. Afterwards we find them again, because one that did not exist could not be protected.

use crate::view::{View, outermost};
use crate::{Policy, git};
use secrets::git_settings;
use secrets::own_files::{add_secret_files, protect_file};
use secrets::paths::{
    Identity, follow, follow_from_its_folder, has_other_names, identity_at, is_env_file, plain,
};
use secrets::protected::{Protected, known_secret_places};
use secrets::secret_places::{is_secret_file, is_secret_folder};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;
use workspace_files::printable;

/// How deep in a read-only folder we look for links that lead back into the workspace.
const LINK_DEPTH: usize = 3;

#[derive(Clone, Default)]
pub struct Survey {
    pub(crate) root: PathBuf,
    /// These two have real paths that exist, and none lies inside another of its list.
    pub(crate) read_only: Vec<PathBuf>,
    pub(crate) hidden: Vec<PathBuf>,
    /// Git's settings that have a credential in them. A command gets a copy without it.
    pub(crate) cleaned: Vec<PathBuf>,
    /// The folders above a file that is secret for where it is, and not for its name. To move one
    /// would be to make it an ordinary file. The outermost come first.
    pub(crate) fixed_folders: BTreeSet<PathBuf>,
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
    secrets: Vec<PathBuf>,
    /// A command could unlock one, and find whatever we could not.
    unreadable: Vec<PathBuf>,
}

impl Survey {
    pub(crate) fn take(root: &Path, policy: &Policy, view: &View) -> Self {
        let mut found = walk(root, policy);
        for folder in view.searched.iter().filter(|path| path.is_dir()) {
            if git::is_git_folder(folder) {
                found.secrets.extend(secrets_in_git_folder(folder));
                continue;
            }
            let more = walk(folder, policy);
            found.env_files.extend(more.env_files);
            found.secrets.extend(more.secrets);
        }
        Self::of(root, policy, view, found)
    }

    /// Quick, and blind to what is in the workspace. It is only for a command of our own.
    pub(crate) fn outside(root: &Path, policy: &Policy, view: &View) -> Self {
        Self::of(root, policy, view, Found::default())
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

    /// Those of the hidden paths that a command could otherwise see.
    pub(crate) fn hidden_in(&self, view: &View) -> impl Iterator<Item = &PathBuf> {
        self.hidden.iter().filter(|path| path.starts_with(&self.root) || view.shows(path))
    }

    pub(crate) fn guards(&self, path: &Path) -> bool {
        self.guarded.iter().any(|guarded| self.holds(guarded) && path.starts_with(guarded))
    }

    fn of(root: &Path, policy: &Policy, view: &View, mut found: Found) -> Self {
        let mut survey = Self { root: root.into(), ..Self::default() };
        let mut paths = [found.named.as_slice(), &policy.read_only].concat();
        let users = git::users_files(root);
        paths.extend(users.settings.into_iter().chain(users.hooks));
        let enclosing = root.ancestors().map(|folder| folder.join(".git"));
        let mut settings = Vec::new();
        for folder in found.git_folders.drain(..).chain(enclosing.filter(|it| it.exists())) {
            let files = git::files_of(&folder);
            settings.extend(files.settings);
            paths.extend(files.hooks.into_iter().chain([folder]));
        }
        paths.extend(settings.iter().cloned());
        survey.guard(paths);

        // Git can't do without its settings, so those are cleaned and not hidden.
        let is_gits =
            |file: &mut PathBuf| file.ends_with("config") && file.with_file_name("HEAD").exists();
        settings.extend(found.secrets.extract_if(.., is_gits));
        survey.hide(policy, view, found);
        let mut settings = real_paths(&settings);
        settings.retain(|it| it.starts_with(root) || view.shows(it));
        let is_hidden = |file: &PathBuf| survey.hidden.iter().any(|it| file.starts_with(it));
        let cleaned =
            settings.into_iter().filter(|it| !is_hidden(it) && git_settings::has_credentials(it));
        survey.cleaned = cleaned.collect();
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

    fn hide(&mut self, policy: &Policy, view: &View, found: Found) {
        let Found { env_files, mut secrets, unreadable, .. } = found;
        // Or one command could delete the link, and the next read what it led to.
        let is_a_link = |path: &&PathBuf| path.is_symlink() && path.is_file();
        env_files.iter().filter(is_a_link).for_each(|link| protect_file(link));
        let targets =
            secrets.iter().filter(is_a_link).filter_map(|it| dunce::canonicalize(it).ok());
        add_secret_files(targets.collect());

        // A stranger's link with a secret's name must not hide the system, or the whole workspace.
        secrets.retain(|path| !path.is_symlink() || path.is_file());
        let mut places = known_secret_places();
        let root = &self.root;
        places.retain(|it| it.starts_with(root) || root.starts_with(it) || view.shows(it));
        let secrets = [secrets, places, view.hidden.clone()].concat();
        let mut hidden = real_paths(&secrets);
        // The user may name a secret file that a build needs, such as a key made for its tests.
        for file in policy.readable.iter().filter(|path| path.is_file()) {
            dunce::canonicalize(file).iter().for_each(|real| _ = hidden.remove(real));
        }
        let own = Protected::with_env_files(&self.root, env_files.clone()).paths;
        for path in own.iter().chain(&env_files) {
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
        for path in self.hidden.iter().filter(|path| !is_hidden_by_its_name(path)) {
            let above = path.ancestors().skip(1).take_while(|folder| self.holds(folder));
            let above = Vec::from_iter(above.map(Path::to_owned));
            self.fixed_folders.extend(above);
        }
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

/// The real paths of the workspace's secrets. This is quicker than a whole survey.
pub(crate) fn secrets_in(root: &Path, policy: &Policy) -> Vec<PathBuf> {
    let mut found = walk(root, policy);
    found.secrets.extend(known_secret_places().into_iter().filter(|it| it.starts_with(root)));
    let named_by_the_user = real_paths(&policy.readable);
    let mut secrets = real_paths(&found.secrets);
    secrets.retain(|path| !named_by_the_user.contains(path));
    secrets.extend(real_paths(&found.env_files));
    // A command can make a link with a secret's name, to anywhere.
    secrets.retain(|path| path.starts_with(root) && path != root);
    outermost(secrets)
}

fn real_paths(paths: &[PathBuf]) -> BTreeSet<PathBuf> {
    paths.iter().filter_map(|path| dunce::canonicalize(path).ok()).collect()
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
            let name = entry.file_name();
            let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
            if is_named(&name, policy) {
                found.named.push(entry.path());
            }
            if is_env_file(Path::new(&name)) && !entry.path().is_dir() {
                found.env_files.push(entry.path());
            }
            if is_secret_folder(&name) || !is_folder && is_secret_file(&entry.path()) {
                found.secrets.push(entry.path());
            }
            if name == "HEAD" && git::is_git_folder(&folder) {
                found.git_folders.push(folder.clone());
            }
            if name == ".git" {
                found.git_folders.push(entry.path());
                found.secrets.extend(secrets_in_git_folder(&entry.path()));
            } else if is_folder {
                folders.push(entry.path());
            }
        }
    }
    found
}

/// The settings of its submodules, and a store of passwords that someone has put there.
fn secrets_in_git_folder(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(folder).follow_root_links(false).into_iter();
    let entries = walk.filter_entry(|entry| !is_bulk_of_git(entry.path())).flatten();
    entries.map(|entry| entry.into_path()).filter(|path| is_secret_file(path))
}

/// A branch may be called `credentials`, and is no secret for that.
fn is_bulk_of_git(folder: &Path) -> bool {
    ["lfs", "logs", "objects", "refs"].iter().any(|name| folder.ends_with(name))
        && folder.with_file_name("HEAD").exists()
        && git::is_git_folder(folder.parent().unwrap_or(folder))
}

fn is_hidden_by_its_name(path: &Path) -> bool {
    is_env_file(path) || is_secret_file(path) || path.file_name().is_some_and(is_secret_folder)
}

fn is_gone(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

pub(crate) fn is_named(name: &OsStr, policy: &Policy) -> bool {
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
    follow_from_its_folder(&path).or_else(dangling).unwrap_or_else(|| path.clone())
}

/// The hard links in the workspace to any of these files.
fn other_names(root: &Path, files: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let is_shared = |path: &&PathBuf| has_other_names(path);
    let shared: Vec<_> = files.iter().filter(is_shared).filter_map(|it| identity_at(it)).collect();
    if shared.is_empty() {
        return Vec::new();
    }
    let all = WalkDir::new(root).into_iter().flatten().filter(|it| it.file_type().is_file());
    let paths = all.map(|it| it.into_path());
    paths.filter(|path| identity_at(path).is_some_and(|it| shared.contains(&it))).collect()
}
