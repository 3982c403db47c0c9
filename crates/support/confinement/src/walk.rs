//! Finds the names in a workspace that the sandbox must protect or hide.

use crate::git;
use crate::policy::Policy;
use secrets::paths::{is_env_file, plain};
use secrets::restricted::Restricted;
use secrets::secret_places::{is_secret_file, is_secret_folder};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

/// What a walk through the workspace turns up.
#[derive(Clone, Default)]
pub struct Found {
    pub named: Vec<PathBuf>,
    pub git_folders: Vec<PathBuf>,
    pub env_files: Vec<PathBuf>,
    pub secrets: Vec<PathBuf>,
    /// What the user's rules hide.
    pub denied: Vec<PathBuf>,
    /// A command could unlock one, and find whatever we could not.
    pub unreadable: Vec<PathBuf>,
}

/// It heeds no ignore file and skips no large folder, because a command could hide things in those.
pub fn walk(root: &Path, policy: &Policy, restricted: &Restricted) -> Found {
    let mut all = Found::default();
    let mut folders = vec![root.to_owned()];
    while !folders.is_empty() {
        let level = std::mem::take(&mut folders);
        for (found, inner) in
            tasks::in_parallel(&level, |folder| look_in(folder, policy, restricted))
        {
            all.named.extend(found.named);
            all.git_folders.extend(found.git_folders);
            all.env_files.extend(found.env_files);
            all.secrets.extend(found.secrets);
            all.denied.extend(found.denied);
            all.unreadable.extend(found.unreadable);
            folders.extend(inner);
        }
    }
    all
}

/// What one folder has, and the folders in it.
fn look_in(folder: &Path, policy: &Policy, restricted: &Restricted) -> (Found, Vec<PathBuf>) {
    let mut found = Found::default();
    let mut folders = Vec::new();
    let Ok(entries) = folder.read_dir() else {
        found
            .unreadable
            .extend(Some(folder.to_owned()).filter(|it| !is_gone(it)));
        return (found, folders);
    };
    let has_rules = restricted.hides_anything() || !restricted.read_only.is_empty();
    for entry in entries.flatten() {
        let name = entry.file_name();
        let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
        let is_ruled_read_only = has_rules && restricted.is_read_only(&entry.path());
        if has_rules && restricted.hides(&entry.path()) {
            found.denied.push(entry.path());
        }
        // All that is in a read-only folder matches too, and need not be listed.
        if is_named(&name, policy) || is_ruled_read_only && !restricted.is_read_only(folder) {
            found.named.push(entry.path());
        }
        if is_env_file(Path::new(&name)) && !entry.path().is_dir() {
            found.env_files.push(entry.path());
        }
        if is_secret_folder(&name) || !is_folder && is_secret_file(&entry.path()) {
            found.secrets.push(entry.path());
        }
        if name == "HEAD" && git::is_git_folder(folder) {
            found.git_folders.push(folder.to_owned());
        }
        if name == ".git" {
            found.git_folders.push(entry.path());
            found.secrets.extend(secrets_in_git_folder(&entry.path()));
        } else if is_folder {
            folders.push(entry.path());
        }
    }
    (found, folders)
}

/// The settings of its submodules, and a store of passwords that someone has put there.
pub fn secrets_in_git_folder(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let walk = WalkDir::new(folder).follow_root_links(false).into_iter();
    let entries = walk
        .filter_entry(|entry| !is_bulk_of_git(entry.path()))
        .flatten();
    entries
        .map(|entry| entry.into_path())
        .filter(|path| is_secret_file(path))
}

/// A branch may be called `credentials`, and is no secret for that.
fn is_bulk_of_git(folder: &Path) -> bool {
    ["lfs", "logs", "objects", "refs"]
        .iter()
        .any(|name| folder.ends_with(name))
        && folder.with_file_name("HEAD").exists()
        && git::is_git_folder(folder.parent().unwrap_or(folder))
}

pub fn is_gone(path: &Path) -> bool {
    path.symlink_metadata()
        .is_err_and(|error| error.kind() == std::io::ErrorKind::NotFound)
}

pub fn is_named(name: &OsStr, policy: &Policy) -> bool {
    // The first letter rules out nearly every name, and quickly.
    let initial = name.as_encoded_bytes().first().copied().unwrap_or_default();
    let mut alike = policy.read_only_names.iter().filter(|it| {
        it.bytes()
            .next()
            .is_some_and(|it| it.eq_ignore_ascii_case(&initial))
    });
    alike.any(|it| it.eq_ignore_ascii_case(&plain(name)))
}
