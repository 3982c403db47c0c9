//! An exercise's patches.

use crate::repo;
use anyhow::{Context, Result};
use std::path::Path;

/// Applies a unified diff whose paths start with `a/` and `b/`.
pub fn apply(patch: &Path, folder: &Path) -> Result<()> {
    let text = repo::read(patch)?;
    let mut starts: Vec<usize> =
        regex::Regex::new(r"(?m)^--- .*\n\+\+\+ ")?.find_iter(&text).map(|it| it.start()).collect();
    starts.push(text.len());
    for range in starts.windows(2) {
        let part = diffy::Patch::from_str(&text[range[0]..range[1]])?;
        let file = part.modified().unwrap_or_default().trim_start_matches("b/");
        let changed = diffy::apply(&repo::read(&folder.join(file)).unwrap_or_default(), &part);
        let advice = || {
            format!(
                "{} does not fit {file}. Has the stage been edited? See git status",
                patch.display()
            )
        };
        repo::write(&folder.join(file), changed.ok().with_context(advice)?)?;
    }
    Ok(())
}
