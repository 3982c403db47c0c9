//! How two stages' source files differ.

use crate::repo::{self, Stage};
use similar::{Algorithm, ChangeTag, TextDiff};
use std::collections::BTreeSet;

pub struct FileDiff {
    /// Relative to `src`.
    pub path: String,
    pub old: String,
    pub new: String,
    pub added: usize,
    pub removed: usize,
    pub hunks: String,
}

impl FileDiff {
    /// `None` if the texts are the same.
    pub fn of(path: &str, old: String, new: String) -> Option<Self> {
        if old == new {
            return None;
        }
        let diff = by_lines(&old, &new);
        let count = |tag| {
            diff.iter_all_changes()
                .filter(|change| change.tag() == tag)
                .count()
        };
        let added = count(ChangeTag::Insert);
        let removed = count(ChangeTag::Delete);
        let hunks = diff.unified_diff().to_string();
        Some(Self {
            path: path.into(),
            old,
            new,
            added,
            removed,
            hunks,
        })
    }

    pub fn is_new(&self) -> bool {
        self.old.is_empty()
    }
}

fn by_lines<'a>(old: &'a str, new: &'a str) -> TextDiff<'a, 'a, str> {
    TextDiff::configure()
        .algorithm(Algorithm::Histogram)
        .diff_lines(old, new)
}

/// The source files that differ, in the order of the map that opens `main.rs`.
pub fn between(from: &Stage, to: &Stage) -> Vec<FileDiff> {
    let from = from.folder.join("src");
    let to = to.folder.join("src");
    let paths: BTreeSet<String> = repo::files(&from)
        .into_iter()
        .chain(repo::files(&to))
        .collect();
    let mut files = Vec::new();
    for path in paths.into_iter().filter(|path| !path.ends_with("tests.rs")) {
        let [old, new] =
            [&from, &to].map(|folder| repo::read(&folder.join(&path)).unwrap_or_default());
        files.extend(FileDiff::of(&path, old, new));
    }
    // A folder's `mod.rs` comes first and maps the folder, as `main.rs` maps the crate.
    let place = |map: &str, name: &str| match name.trim_end_matches(".rs") {
        "main" | "mod" => 0,
        name => repo::read(&to.join(map))
            .ok()
            .and_then(|map| map.find(&format!("`{name}`")))
            .unwrap_or(usize::MAX),
    };
    files.sort_by_cached_key(|file| match file.path.split_once('/') {
        Some((folder, name)) => (
            place("main.rs", folder),
            place(&format!("{folder}/mod.rs"), name),
        ),
        None => (place("main.rs", &file.path), 0),
    });
    files
}

/// The lines added and removed.
pub fn totals(files: &[FileDiff]) -> (usize, usize) {
    (
        files.iter().map(|file| file.added).sum(),
        files.iter().map(|file| file.removed).sum(),
    )
}
