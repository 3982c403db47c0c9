//! The patches of the exercises. Each is a unified diff whose paths start with `a/` and `b/`.

use crate::repo;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::Path;

/// The text of each file, by its path. An empty text stands for no file.
pub type Texts = BTreeMap<String, String>;

pub fn apply(patch: &Path, folder: &Path) -> Result<()> {
    let text = repo::read(patch)?;
    let before = read_files(&files_in(&text)?, folder);
    let after = apply_to(&text, &before).with_context(|| {
        format!(
            "{} does not fit. Has the stage been edited? See git status",
            patch.display()
        )
    })?;
    after
        .iter()
        .try_for_each(|(file, text)| repo::write(&folder.join(file), text))
}

pub fn apply_to(patch: &str, before: &Texts) -> Result<Texts> {
    let mut after = before.clone();
    for (file, part) in parts(patch)? {
        let text = after.entry(file.clone()).or_default();
        *text = diffy::apply(text, &part)
            .ok()
            .with_context(|| format!("in {file}"))?;
    }
    Ok(after)
}

/// The patch that turns `before` into `after`. The two have the same paths.
pub fn between(before: &Texts, after: &Texts) -> String {
    let mut patch = String::new();
    for (file, new) in after.iter().filter(|(file, new)| before[*file] != **new) {
        let diff = similar::TextDiff::from_lines(&before[file], new);
        patch += &diff
            .unified_diff()
            .header(&format!("a/{file}"), &format!("b/{file}"))
            .to_string();
    }
    patch
}

pub fn files_in(patch: &str) -> Result<Vec<String>> {
    Ok(parts(patch)?.into_iter().map(|(file, _)| file).collect())
}

pub fn read_files(files: &[String], folder: &Path) -> Texts {
    let read = |file: &String| repo::read(&folder.join(file)).unwrap_or_default();
    files
        .iter()
        .map(|file| (file.clone(), read(file)))
        .collect()
}

/// One for each file.
fn parts(patch: &str) -> Result<Vec<(String, diffy::Patch<'_, str>)>> {
    let headers = regex::regex!(r"(?m)^--- .*\n\+\+\+ ").find_iter(patch);
    let starts = Vec::from_iter(headers.map(|it| it.start()).chain([patch.len()]));
    let mut parts = Vec::new();
    for range in starts.windows(2) {
        let part = diffy::Patch::from_str(&patch[range[0]..range[1]])?;
        let file = part
            .modified()
            .unwrap_or_default()
            .trim_start_matches("b/")
            .to_owned();
        parts.push((file, part));
    }
    Ok(parts)
}
