//! The system protects paths, and a policy speaks of names. So before each command we find the
//! paths. Afterwards we find them again, because one that did not exist could not be protected.

use crate::view::{View, outermost};
use crate::walk::{Found, is_gone, secrets_in_git_folder, walk};
use crate::{Policy, git};
use secrets::git_settings;
use secrets::own_files::{add_secret_files, protect_file};
use secrets::paths::{
    Identity, follow, follow_from_its_folder, has_other_names, identity_at, is_env_file,
};
use secrets::protected::{Protected, known_secret_places};
use secrets::restricted::Restricted;
use secrets::secret_places::{is_secret_file, is_secret_folder};
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use walkdir::WalkDir;
use workspace_files::printable;

/// How deep in a read-only folder we look for links that lead back into the workspace.
const LINK_DEPTH: usize = 3;

#[derive(Clone, Default)]
pub struct Protections {
    pub(crate) root: PathBuf,
    /// These two have real paths that exist, and none lies inside another of its list.
    pub(crate) read_only: Vec<PathBuf>,
    pub(crate) hidden: Vec<PathBuf>,
    /// Git's settings that have a credential in them. A command gets a copy without it.
    pub(crate) cleaned: Vec<PathBuf>,
    /// The folders above a file that is secret for where it is, and not for its name. To move one
    /// would be to make it an ordinary file. The outermost come first.
    pub(crate) fixed_folders: BTreeSet<PathBuf>,
    /// The one that the workspace is, or is in.
    pub(crate) repository: Option<git::Repository>,
    pub(crate) restricted: Arc<Restricted>,
    /// All that should be read-only, whether or not it exists.
    guarded: BTreeSet<PathBuf>,
    /// For each protected path in the workspace: where it links to, and which file it is.
    marks: BTreeMap<PathBuf, (Option<PathBuf>, Option<Identity>)>,
    /// The walk after the command that these were found for. Clones share it, so it is taken once.
    afterwards: Arc<OnceLock<Found>>,
}

impl Protections {
    pub(crate) fn find(root: &Path, policy: &Policy, view: &View) -> Self {
        Self::from_walk(
            root,
            policy,
            view,
            walk(root, policy, &Restricted::of(root)),
        )
    }

    /// The same workspace, once the command has ended.
    pub(crate) fn afterwards(&self, policy: &Policy, view: &View) -> Self {
        Self::from_walk(&self.root, policy, view, self.walk_afterwards(policy))
    }

    fn walk_afterwards(&self, policy: &Policy) -> Found {
        self.afterwards
            .get_or_init(|| walk(&self.root, policy, &self.restricted))
            .clone()
    }

    fn from_walk(root: &Path, policy: &Policy, view: &View, mut found: Found) -> Self {
        for folder in view.searched.iter().filter(|path| path.is_dir()) {
            if git::is_git_folder(folder) {
                found.secrets.extend(secrets_in_git_folder(folder));
                continue;
            }
            let more = walk(folder, policy, &Restricted::of(root));
            found.env_files.extend(more.env_files);
            found.secrets.extend(more.secrets);
            found.denied.extend(more.denied);
        }
        Self::of(root, policy, view, found)
    }

    /// Quick, and blind to what is in the workspace. It is only for a command of our own.
    pub(crate) fn outside(root: &Path, policy: &Policy, view: &View) -> Self {
        Self::of(root, policy, view, Found::default())
    }

    /// A copy that will walk the workspace anew when it is asked what has changed.
    pub(crate) fn for_another_look(&self) -> Self {
        Self {
            afterwards: Arc::default(),
            ..self.clone()
        }
    }

    /// While one command runs, the paths are found for the next. If the first could move a folder
    /// with a secret in it just then, the second would find the secret uncovered.
    pub(crate) fn fix_all_folders(&mut self) {
        self.fix_folders_above([self.hidden.clone(), self.read_only.clone()].concat());
    }

    /// The protected paths that have been made, moved or replaced since `earlier`.
    pub(crate) fn changes_since(&self, earlier: &Protections) -> Vec<String> {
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
        self.hidden
            .iter()
            .filter(|path| path.starts_with(&self.root) || view.shows(path))
    }

    pub(crate) fn guards(&self, path: &Path) -> bool {
        self.guarded
            .iter()
            .any(|guarded| self.holds(guarded) && path.starts_with(guarded))
    }

    fn of(root: &Path, policy: &Policy, view: &View, mut found: Found) -> Self {
        let mut protections = Self {
            root: root.into(),
            repository: git::Repository::of_workspace(root, view.repository.as_ref()),
            restricted: Restricted::of(root),
            ..Self::default()
        };
        let mut paths = [found.named.as_slice(), &policy.read_only].concat();
        let users = git::users_files(root);
        paths.extend(users.settings.into_iter().chain(users.hooks));
        let enclosing = root.ancestors().map(|folder| folder.join(".git"));
        let mut settings = Vec::new();
        for folder in found
            .git_folders
            .drain(..)
            .chain(enclosing.filter(|it| it.exists()))
        {
            let files = git::files_of(&folder);
            settings.extend(files.settings);
            paths.extend(files.hooks.into_iter().chain([folder]));
        }
        paths.extend(settings.iter().cloned());
        protections.guard(paths);

        // Git can't do without its settings, so those are cleaned and not hidden.
        let is_gits =
            |file: &mut PathBuf| file.ends_with("config") && file.with_file_name("HEAD").exists();
        settings.extend(found.secrets.extract_if(.., is_gits));
        protections.hide(policy, view, found);
        let mut settings = real_paths(&settings);
        settings.retain(|it| it.starts_with(root) || view.shows(it));
        let is_hidden = |file: &PathBuf| protections.hidden.iter().any(|it| file.starts_with(it));
        let cleaned = settings
            .into_iter()
            .filter(|it| !is_hidden(it) && git_settings::has_credentials(it));
        protections.cleaned = cleaned.collect();
        // A rule goes by the path, so to move a folder above it would be to shake it off.
        let ruled = protections
            .read_only
            .iter()
            .filter(|it| protections.restricted.is_read_only(it));
        protections.fix_folders_above(ruled.cloned().collect());
        protections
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
                let inside = WalkDir::new(&real)
                    .max_depth(LINK_DEPTH)
                    .into_iter()
                    .flatten();
                let links = inside
                    .filter(|it| it.path_is_symlink())
                    .map(|it| it.into_path());
                paths.extend(links.filter(|link| self.holds(&target_of(link))));
            }
        }
        self.read_only = outermost(
            self.guarded
                .iter()
                .filter(|it| it.exists())
                .cloned()
                .collect(),
        );
    }

    fn hide(&mut self, policy: &Policy, view: &View, found: Found) {
        let Found {
            env_files,
            mut secrets,
            mut denied,
            unreadable,
            ..
        } = found;
        denied.retain(|path| {
            !path.is_symlink() || dunce::canonicalize(path).is_ok_and(|it| self.holds(&it))
        });
        // Or one command could delete the link, and the next read what it led to.
        let is_a_link = |path: &&PathBuf| path.is_symlink() && path.is_file();
        env_files
            .iter()
            .filter(is_a_link)
            .for_each(|link| protect_file(link));
        let targets = secrets
            .iter()
            .filter(is_a_link)
            .filter_map(|it| dunce::canonicalize(it).ok());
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
            dunce::canonicalize(file)
                .iter()
                .for_each(|real| _ = hidden.remove(real));
        }
        hidden.extend(real_paths(
            &[denied, self.restricted.named_paths()].concat(),
        ));
        let own = Protected::with_env_files(&self.root, env_files.clone()).paths;
        for path in own.iter().chain(&env_files) {
            self.mark(path);
            hidden.extend(dunce::canonicalize(path));
        }
        // People link what they don't want kept to /dev/null.
        hidden.retain(|path| !path.starts_with("/dev") || path.starts_with(&self.root));
        hidden.extend(other_names(&self.root, &hidden));
        // In a folder that can be listed but not entered, nothing can be told apart. It goes whole.
        let locked = env_files
            .into_iter()
            .filter(|it| it.symlink_metadata().is_err() && !is_gone(it));
        for path in locked.chain(unreadable) {
            let reachable = path.ancestors().find(|it| it.symlink_metadata().is_ok());
            let folder = reachable.unwrap_or(&path).to_owned();
            self.marks.insert(folder.clone(), (None, None));
            hidden.insert(folder);
        }
        self.hidden = outermost(hidden);
        let is_hidden_for_its_place =
            |it: &&PathBuf| !is_hidden_by_its_name(it) || self.restricted.hides(it);
        let placed = self.hidden.iter().filter(is_hidden_for_its_place);
        self.fix_folders_above(placed.cloned().collect());
    }

    fn fix_folders_above(&mut self, paths: Vec<PathBuf>) {
        for path in paths {
            let above = path
                .ancestors()
                .skip(1)
                .take_while(|folder| self.holds(folder));
            let above = Vec::from_iter(above.map(Path::to_owned));
            self.fixed_folders.extend(above);
        }
    }

    fn mark(&mut self, path: &Path) {
        if self.holds(path) && path.symlink_metadata().is_ok() {
            self.marks
                .insert(path.into(), (path.read_link().ok(), identity_at(path)));
        }
    }

    fn holds(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && path != self.root
    }
}

/// The real paths of the workspace's secrets, once the command has ended.
pub(crate) fn secrets_after(protections: &Protections, policy: &Policy) -> Vec<PathBuf> {
    let root = protections.root.as_path();
    let mut found = protections.walk_afterwards(policy);
    found.secrets.extend(
        known_secret_places()
            .into_iter()
            .filter(|it| it.starts_with(root)),
    );
    let named_by_the_user = real_paths(&policy.readable);
    let mut secrets = real_paths(&found.secrets);
    secrets.retain(|path| !named_by_the_user.contains(path));
    secrets.extend(real_paths(&[found.env_files, found.denied].concat()));
    // A command can make a link with a secret's name, to anywhere.
    secrets.retain(|path| path.starts_with(root) && path != root);
    outermost(secrets)
}

fn real_paths(paths: &[PathBuf]) -> BTreeSet<PathBuf> {
    paths
        .iter()
        .filter_map(|path| dunce::canonicalize(path).ok())
        .collect()
}

fn is_hidden_by_its_name(path: &Path) -> bool {
    is_env_file(path) || is_secret_file(path) || path.file_name().is_some_and(is_secret_folder)
}

/// Where `path` leads, or will once its target has been made.
fn target_of(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let dangling = || {
        follow(
            &dunce::canonicalize(path.parent()?).ok()?,
            &path.read_link().ok()?,
        )
    };
    follow_from_its_folder(&path)
        .or_else(dangling)
        .unwrap_or_else(|| path.clone())
}

/// The hard links in the workspace to any of these files.
fn other_names(root: &Path, files: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let is_shared = |path: &&PathBuf| has_other_names(path);
    let shared: Vec<_> = files
        .iter()
        .filter(is_shared)
        .filter_map(|it| identity_at(it))
        .collect();
    if shared.is_empty() {
        return Vec::new();
    }
    let all = WalkDir::new(root)
        .into_iter()
        .flatten()
        .filter(|it| it.file_type().is_file());
    let paths = all.map(|it| it.into_path());
    paths
        .filter(|path| identity_at(path).is_some_and(|it| shared.contains(&it)))
        .collect()
}
