//! Git runs what its settings name, and they may name any file. We read them ourselves, because to
//! ask git would be to run it on settings that a command may have written.

use crate::host::open::read_small;
use regex::regex;
use std::path::{Path, PathBuf};

const MAX_SETTINGS_BYTES: usize = 256 * 1024;
/// Git's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;

/// Git takes any folder for its own that has a `HEAD` and one of these, whatever it is called.
pub fn is_git_folder(folder: &Path) -> bool {
    ["refs", "commondir"].iter().any(|name| folder.join(name).exists())
}

/// A repository's own folder, its hooks, and the files that hold its settings.
pub fn paths_of(folder: &Path) -> Vec<PathBuf> {
    let mut paths = vec![folder.to_owned()];
    let tree = folder.parent().unwrap_or(folder);
    // In a submodule or a worktree, `.git` is a file that says where the folder is.
    let elsewhere = text_of(folder).strip_prefix("gitdir:").map(|path| tree.join(path.trim()));
    let folder = elsewhere.as_deref().unwrap_or(folder);
    let shared = folder.join(text_of(&folder.join("commondir")).trim());
    paths.push(shared.join("hooks"));
    add_settings(shared.join("config"), tree, MAX_INCLUDE_DEPTH, &mut paths);
    paths
}

/// The same for the user's own settings, as they apply in `tree`.
pub fn users_paths(tree: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for file in ["~/.gitconfig", "~/.config/git/config"] {
        add_settings(expand(file, tree), tree, MAX_INCLUDE_DEPTH, &mut paths);
    }
    paths
}

fn add_settings(file: PathBuf, tree: &Path, depth: usize, paths: &mut Vec<PathBuf>) {
    if depth == 0 || paths.contains(&file) {
        return;
    }
    paths.push(file.clone());
    let setting = regex!(r#"(?mi-u)(?:^|\])\s*(hookspath|path)\s*=\s*(?u:"([^"\n]+)"|([^\n#;]+))"#);
    for found in setting.captures_iter(&text_of(&file)) {
        let value = found.get(2).or(found.get(3)).map_or("", |it| it.as_str().trim());
        if found[1].eq_ignore_ascii_case("hookspath") {
            paths.push(expand(value, tree));
        } else {
            add_settings(expand(value, file.parent().unwrap_or(tree)), tree, depth - 1, paths);
        }
    }
}

fn expand(path: &str, base: &Path) -> PathBuf {
    match (path.strip_prefix("~/"), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest),
        _ => base.join(path),
    }
}

fn text_of(file: &Path) -> String {
    crate::text::decode(&read_small(file, MAX_SETTINGS_BYTES).unwrap_or_default())
}
