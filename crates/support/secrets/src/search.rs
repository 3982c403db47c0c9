//! Finds a workspace's files of secrets by their names. Only a walk can find that `deploy/.env` is a
//! link to `notes.txt`, and in a large project that costs thirty times what a read does. So the result
//! is kept until the files may have changed: the next turn, or the next program that is run.

use crate::hidden_values::hide_values_in;
use crate::paths::is_env_file;
use crate::restricted::Restricted;
use crate::secret_places::{self, is_in_a_secret_folder, is_secret_file};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many entries, the shallowest first, are searched for the other names of protected files.
pub(crate) const SEARCHED_ENTRIES: usize = 20_000;
const NEAR_THE_TOP: usize = 2000;

pub(crate) struct Found {
    pub env_files: Vec<PathBuf>,
    pub secret_files: Vec<PathBuf>,
    /// Those that a rule puts off limits.
    pub denied_files: Vec<PathBuf>,
}

/// There is one for the whole process, since one conversation's command can change another's files.
struct Kept {
    by_workspace: BTreeMap<PathBuf, Arc<Found>>,
    running_programs: usize,
    times_forgotten: u64,
}

fn kept() -> MutexGuard<'static, Kept> {
    static KEPT: Mutex<Kept> = Mutex::new(Kept {
        by_workspace: BTreeMap::new(),
        running_programs: 0,
        times_forgotten: 0,
    });
    KEPT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes the next check of a path search again.
pub fn forget() {
    let mut kept = kept();
    kept.by_workspace.clear();
    kept.times_forgotten += 1;
}

/// Hold one while another program may change files. No search is kept until it is dropped.
#[must_use]
pub struct ProgramRunning(());

impl ProgramRunning {
    pub fn begin() -> Self {
        kept().running_programs += 1;
        forget();
        Self(())
    }
}

impl Drop for ProgramRunning {
    fn drop(&mut self) {
        forget();
        kept().running_programs -= 1;
    }
}

pub(crate) fn in_workspace(root: &Path) -> Arc<Found> {
    let before = kept();
    if let Some(found) = before.by_workspace.get(root) {
        return found.clone();
    }
    let was_quiet = before.running_programs == 0;
    let times_forgotten = before.times_forgotten;
    drop(before);

    let found = Arc::new(search(root));
    let mut kept = kept();
    if was_quiet && kept.times_forgotten == times_forgotten {
        kept.by_workspace.insert(root.into(), found.clone());
    }
    found
}

fn search(root: &Path) -> Found {
    let restricted = Restricted::of(root);
    let is_wanted = |it: &Path| {
        is_env_file(it)
            || is_secret_file(it)
            || is_in_a_secret_folder(it, root)
            || restricted.hides(it)
    };
    let mut files = files_under(root, SEARCHED_ENTRIES, is_wanted);
    let denied_files = files
        .extract_if(.., |it| restricted.is_off_limits(it) && !is_env_file(it))
        .collect();
    let (env_files, secret_files) = files.into_iter().partition(|path| is_env_file(path));
    Found {
        env_files,
        secret_files,
        denied_files,
    }
}

/// For a command, which may come before any file tool has looked through the workspace. Files of
/// variables lie near the top, so this is a short look, and only the first command pays for it.
pub fn hide_values_near_the_top(root: &Path) {
    static DONE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut done = DONE.lock().unwrap_or_else(PoisonError::into_inner);
    if !done.iter().any(|it| it == root) {
        done.push(root.into());
        files_under(root, NEAR_THE_TOP, has_variables)
            .iter()
            .for_each(|it| hide_values_of(it));
    }
}

/// If `file` is a file of variables, its secrets are hidden in results from now on.
pub fn hide_values_of(file: &Path) {
    if has_variables(file) {
        hide_values_in(file, text::redaction::Origin::Workspace);
    }
}

fn has_variables(file: &Path) -> bool {
    is_env_file(file) || secret_places::is_file_of_variables(file)
}

/// The wanted entries that are not folders. It pays no heed to `.gitignore`, which is where secrets
/// are listed.
pub(crate) fn files_under(
    root: &Path,
    max_entries: usize,
    is_wanted: impl Fn(&Path) -> bool + Sync,
) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = vec![root.to_owned()];
    let searched = AtomicUsize::new(0);
    let has_room = || searched.load(Ordering::Relaxed) < max_entries;
    let look_in = |folder: &PathBuf| {
        let mut contents = Contents::default();
        if !has_room() {
            return contents;
        }
        let mut count = 0;
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            count += 1;
            if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                contents
                    .files
                    .extend(Some(entry.path()).filter(|path| is_wanted(path)));
            } else if ![".git", "node_modules"]
                .iter()
                .any(|name| entry.file_name() == *name)
            {
                contents.folders.push(entry.path());
            }
        }
        searched.fetch_add(count, Ordering::Relaxed);
        contents
    };
    while !folders.is_empty() && has_room() {
        for contents in tasks::in_parallel(&std::mem::take(&mut folders), look_in) {
            files.extend(contents.files);
            folders.extend(contents.folders);
        }
    }
    files
}

#[derive(Default)]
struct Contents {
    files: Vec<PathBuf>,
    folders: Vec<PathBuf>,
}
