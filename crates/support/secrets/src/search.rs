//! Finds a workspace's files of secrets by their names. Only a walk can find that `deploy/.env` is a
//! link to `notes.txt`, and in a large project that costs thirty times what a read does. So the result
//! is kept until the files may have changed: the next turn, or the next program that is run.

use crate::hidden_values::hide_values_in;
use crate::paths::is_env_file;
use crate::secret_places::{self, is_in_a_secret_folder, is_secret_file};
use std::collections::{BTreeMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// How many entries, the shallowest first, are searched for the other names of protected files.
pub(crate) const SEARCHED_ENTRIES: usize = 20_000;
const NEAR_THE_TOP: usize = 2000;

#[derive(Default)]
pub(crate) struct Found {
    pub env_files: Vec<PathBuf>,
    pub secret_files: Vec<PathBuf>,
}

/// There is one for the whole process, since one conversation's command can change another's files.
struct Kept {
    by_workspace: BTreeMap<PathBuf, Arc<Found>>,
    running_programs: usize,
    times_forgotten: u64,
}

fn kept() -> MutexGuard<'static, Kept> {
    static KEPT: Mutex<Kept> =
        Mutex::new(Kept { by_workspace: BTreeMap::new(), running_programs: 0, times_forgotten: 0 });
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
    let mut found = Found::default();
    visit_files_under(root, SEARCHED_ENTRIES, |path| {
        if is_env_file(&path) {
            found.env_files.push(path);
        } else if is_secret_file(&path) || is_in_a_secret_folder(&path, root) {
            found.secret_files.push(path);
        }
    });
    found
}

/// For a command, which may come before any file tool has looked through the workspace. Files of
/// variables lie near the top, so this is a short look, and only the first command pays for it.
pub fn hide_values_near_the_top(root: &Path) {
    static DONE: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());
    let mut done = DONE.lock().unwrap_or_else(PoisonError::into_inner);
    if !done.iter().any(|it| it == root) {
        done.push(root.into());
        visit_files_under(root, NEAR_THE_TOP, |path| hide_values_of(&path));
    }
}

/// If `file` is a file of variables, its secrets are hidden in results from now on.
pub fn hide_values_of(file: &Path) {
    if is_env_file(file) || secret_places::is_file_of_variables(file) {
        hide_values_in(file, text::redaction::Origin::Workspace);
    }
}

/// Visits whatever is not a folder. It pays no heed to `.gitignore`, which is where secrets are listed.
pub(crate) fn visit_files_under(root: &Path, max_entries: usize, mut visit: impl FnMut(PathBuf)) {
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
