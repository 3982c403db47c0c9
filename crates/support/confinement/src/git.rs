//! Git runs what its settings name, and they may name any file. We read them ourselves, because to
//! ask git would be to run it on settings that a command may have written.

use regex::regex;
use secrets::git_settings::text_of;
use std::path::{Path, PathBuf};

/// Git's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;

/// Git takes any folder for its own that has a `HEAD` and one of these, whatever it is called.
pub fn is_git_folder(folder: &Path) -> bool {
    ["refs", "commondir"]
        .iter()
        .any(|name| folder.join(name).exists())
}

/// The files and folders that git reads.
#[derive(Default)]
pub struct Files {
    pub settings: Vec<PathBuf>,
    pub hooks: Vec<PathBuf>,
    /// Lists of patterns, such as the names to ignore.
    pub lists: Vec<PathBuf>,
}

/// Those of the repository whose own folder this is.
pub fn files_of(folder: &Path) -> Files {
    let tree = folder.parent().unwrap_or(folder);
    let folder = pointed_to_by(folder).unwrap_or(folder.to_owned());
    let shared = folder.join(text_of(&folder.join("commondir")).trim());
    let mut files = Files {
        hooks: vec![shared.join("hooks")],
        ..Files::default()
    };
    files.add_settings(shared.join("config"), tree, MAX_INCLUDE_DEPTH);
    files
}

/// Those of the user and of the system, as they apply in `tree`.
pub fn users_files(tree: &Path) -> Files {
    let variable = |name| std::env::var_os(name).map(PathBuf::from);
    let folder = variable("XDG_CONFIG_HOME")
        .unwrap_or(expand("~/.config", tree))
        .join("git");
    let lists = vec![folder.join("ignore"), folder.join("attributes")];
    let mut files = Files {
        lists,
        ..Files::default()
    };
    let usual = [
        expand("~/.gitconfig", tree),
        folder.join("config"),
        "/etc/gitconfig".into(),
    ];
    for file in usual.into_iter().chain(variable("GIT_CONFIG_GLOBAL")) {
        files.add_settings(file, tree, MAX_INCLUDE_DEPTH);
    }
    files
}

impl Files {
    fn add_settings(&mut self, file: PathBuf, tree: &Path, depth: usize) {
        if depth == 0 || self.settings.contains(&file) {
            return;
        }
        self.settings.push(file.clone());
        let setting = regex!(
            r#"(?mi-u)(?:^|\])\s*(hookspath|path|excludesfile|attributesfile)\s*=\s*(?u:"([^"\n]+)"|([^\n#;]+))"#
        );
        let folder = file.parent().unwrap_or(tree);
        for found in setting.captures_iter(&text_of(&file)) {
            let value = found
                .get(2)
                .or(found.get(3))
                .map_or("", |it| it.as_str().trim());
            match found[1].to_lowercase().as_str() {
                "path" => self.add_settings(expand(value, folder), tree, depth - 1),
                "hookspath" => self.hooks.push(expand(value, tree)),
                // A relative one is in the workspace, where it may be a stranger's link.
                _ => self
                    .lists
                    .extend(Some(expand(value, tree)).filter(|it| !it.starts_with(tree))),
            }
        }
    }
}

/// The repository that the workspace is, or is in.
#[derive(Clone, PartialEq)]
pub struct Repository {
    /// The top of its working tree.
    pub top: PathBuf,
    /// Where git keeps its history. The first has the settings, and the last has the index.
    pub folders: Vec<PathBuf>,
}

impl Repository {
    /// The workspace's own if it has one, which may be new. Otherwise the one that was found around it
    /// `at_the_start`, since a command must not be able to choose which folder outside we show.
    pub fn of_workspace(root: &Path, at_the_start: Option<&Self>) -> Option<Self> {
        let own = root.join(".git");
        if own.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            return Some(Self {
                top: root.into(),
                folders: vec![own],
            });
        }
        at_the_start.filter(|it| root.starts_with(&it.top)).cloned()
    }

    /// One that has the `home` folder in it holds the user's own files, and does not count.
    pub fn around(root: &Path, home: &Path) -> Option<Self> {
        let mut candidates = root
            .ancestors()
            .take_while(|folder| !home.starts_with(folder));
        let top = candidates
            .find(|folder| folder.join(".git").exists())?
            .to_owned();
        let own = top.join(".git");
        let Some(elsewhere) = pointed_to_by(&own) else {
            let folders = Vec::from_iter((!own.is_symlink()).then_some(own));
            return Some(Self { top, folders });
        };
        // A stranger's `.git` can point at any repository of the user's. A true one points back.
        let folder = dunce::canonicalize(elsewhere)
            .ok()
            .filter(|it| !it.starts_with(root))?;
        let leads_to = |path: &str, target: &Path| {
            dunce::canonicalize(folder.join(path.trim())).is_ok_and(|real| real == target)
        };
        let is_its_worktree = leads_to(&text_of(&folder.join("gitdir")), &own);
        let settings = text_of(&folder.join("config"));
        let mut trees = settings
            .lines()
            .filter_map(|it| it.trim().strip_prefix("worktree ="));
        let is_its_submodule = trees.any(|tree| leads_to(tree, &top));
        let shared = folder.join(text_of(&folder.join("commondir")).trim());
        let mut folders = vec![dunce::canonicalize(shared).ok()?, folder];
        folders.dedup();
        (is_its_worktree || is_its_submodule).then_some(Self { top, folders })
    }
}

/// In a submodule or a worktree, `.git` is a file that says where the folder is.
fn pointed_to_by(file: &Path) -> Option<PathBuf> {
    Some(
        file.parent()?
            .join(text_of(file).strip_prefix("gitdir:")?.trim()),
    )
}

fn expand(path: &str, base: &Path) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}
