//! Goes through a folder as git sees it. The `ignore` crate matches the patterns, but its own
//! walker would open a `.gitignore` whatever that is a link to.

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, FileType};
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use secrets::open::{self, read_small};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

pub const IGNORE_FILES: [&str; 2] = [".gitignore", ".ignore"];
const MAX_IGNORE_BYTES: usize = 256 * 1024;

pub struct Entry<'a> {
    pub path: PathBuf,
    pub kind: FileType,
    /// The one that it is in.
    pub folder: &'a Dir,
}

/// Visits all that is under `start` and not ignored, in order, to `depth` levels or until `visit`
/// has had enough. Links are not followed.
pub fn walk(
    root: &Path,
    start: &Path,
    depth: usize,
    mut visit: impl FnMut(&Entry) -> ControlFlow<()>,
) -> std::io::Result<()> {
    let folder = open::folder(root, start, false)?;
    _ = descend(
        &folder,
        start,
        depth,
        &mut rules_above(root, start),
        &mut visit,
    );
    Ok(())
}

pub fn rules_above(root: &Path, start: &Path) -> Vec<Gitignore> {
    // Outside a repository, the ignore files of enclosing folders are about something else.
    let top = start
        .ancestors()
        .find(|it| it.join(".git").exists())
        .unwrap_or(root);
    let excludes = gitconfig_excludes_path()
        .into_iter()
        .chain([top.join(".git/info/exclude")]);
    let above = start
        .ancestors()
        .skip(1)
        .take_while(|it| it.starts_with(top));
    let mut rules: Vec<Gitignore> = above.map(rules_of).collect();
    rules.push(read_rules(top, excludes));
    rules.reverse();
    rules
}

/// `rules` has the outermost folder's first.
fn descend(
    folder: &Dir,
    path: &Path,
    depth: usize,
    rules: &mut Vec<Gitignore>,
    visit: &mut impl FnMut(&Entry) -> ControlFlow<()>,
) -> ControlFlow<()> {
    rules.push(rules_of(path));
    let entries = folder.entries().into_iter().flatten().flatten();
    let mut entries: Vec<_> = entries
        .filter_map(|it| Some((it.file_name(), it.file_type().ok()?)))
        .collect();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries.retain(|(name, _)| name != ".git");
    for (name, kind) in entries {
        let path = path.join(&name);
        if is_ignored(&path, kind.is_dir(), rules) {
            continue;
        }
        let entry = Entry { path, kind, folder };
        visit(&entry)?;
        let goes_in = kind.is_dir() && depth > 1;
        let inner = goes_in.then(|| folder.open_dir_nofollow(&name));
        if let Some(Ok(inner)) = inner {
            descend(&inner, &entry.path, depth - 1, rules, visit)?;
        }
    }
    rules.pop();
    ControlFlow::Continue(())
}

/// The nearest rule that names the entry decides.
pub fn is_ignored(path: &Path, is_folder: bool, rules: &[Gitignore]) -> bool {
    let mut verdicts = rules.iter().rev().map(|it| it.matched(path, is_folder));
    verdicts
        .find(|verdict| !verdict.is_none())
        .is_some_and(|verdict| verdict.is_ignore())
}

pub fn rules_of(folder: &Path) -> Gitignore {
    read_rules(folder, IGNORE_FILES.map(|name| folder.join(name)))
}

/// A file or a line that can't be used hides nothing.
fn read_rules(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> Gitignore {
    let mut rules = GitignoreBuilder::new(folder);
    for bytes in files
        .into_iter()
        .filter_map(|file| read_small(&file, MAX_IGNORE_BYTES).ok())
    {
        for line in text::decode(&bytes).lines() {
            _ = rules.add_line(None, line);
        }
    }
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
