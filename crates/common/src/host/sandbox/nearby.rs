//! The `.env` files outside the workspace. The whole disk can't be searched, so we look once, where
//! people keep their other projects.

use crate::host::protected::is_env_file;
use std::path::{Path, PathBuf};
use walkdir::{DirEntry, WalkDir};

/// In each place.
const MAX_ENTRIES: usize = 20_000;

pub fn env_files(root: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = root.ancestors().skip(1).flat_map(|it| under(it, 1)).collect();
    // Commands have a /tmp of their own.
    if let Some(parent) = root.parent().filter(|it| *it != Path::new("/tmp")) {
        files.extend(under(parent, 2)); // ../other/.env
    }
    if let Some(home) = std::env::home_dir() {
        files.extend(under(&home, 3)); // ~/code/other/.env
    }
    files
}

fn under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let is_worth_a_look = |entry: &DirEntry| {
        let is_a_programs = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(entry.file_type().is_dir() && is_a_programs)
    };
    let walk = WalkDir::new(folder).max_depth(depth).same_file_system(true).into_iter();
    let paths = walk.filter_entry(is_worth_a_look).take(MAX_ENTRIES).flatten();
    paths.map(DirEntry::into_path).filter(|path| is_env_file(path) && path.is_file()).collect()
}
