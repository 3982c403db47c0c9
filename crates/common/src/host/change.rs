//! A change to a file, worked out first and made later, so that it can be shown in between.

use super::{Workspace, edit};
use crate::text::{count, decode, encoding_of};
use anyhow::{Context, Result, ensure};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

pub(super) const MAX_EDIT_BYTES: u64 = 10 * 1024 * 1024;

pub struct Change {
    workspace: Workspace,
    path: String,
    /// `None` for a new file.
    before: Option<Vec<u8>>,
    after: Vec<u8>,
}

impl Workspace {
    /// Prepares to create or replace a file. It will hold exactly `content`, as UTF-8.
    pub fn prepare_write(&self, path: &str, content: &str, create_dirs: bool) -> Result<Change> {
        let real = self.resolve_for_writing(path)?;
        ensure!(!path.ends_with('/'), "`{path}` names a folder. Add the file's name.");
        let before = current_bytes(&real, path)?;
        let folder = real.parent().unwrap_or(self.root());
        ensure!(
            create_dirs || folder.is_dir(),
            "the folder `{}` does not exist. Check the path, or set create_dirs to true.",
            self.display(folder)
        );
        Ok(Change {
            workspace: self.clone(),
            path: self.display(&real),
            before,
            after: content.into(),
        })
    }

    /// Prepares to replace the one place where the file, as `read_file` shows it, says `old`.
    pub fn prepare_edit(&self, path: &str, old: &str, new: &str) -> Result<Change> {
        self.resolve_existing(path)?;
        let real = self.resolve_for_writing(path)?;
        let before = current_bytes(&real, path)?;
        let after = edit::replace(before.as_deref().unwrap_or_default(), old, new);
        let after = after.with_context(|| format!("`{path}` was not changed"))?;
        Ok(Change { workspace: self.clone(), path: self.display(&real), before, after })
    }
}

impl Change {
    /// A unified diff, under a line that names the file.
    pub fn diff(&self) -> String {
        let before = self.before.as_deref();
        let remark = match before.map(encoding_of) {
            None => " (new file)".to_owned(),
            Some(None) => {
                return format!(
                    "{} (a binary file, replaced by:)\n{}",
                    self.path,
                    decode(&self.after)
                );
            }
            Some(Some(old)) if Some(old) != encoding_of(&self.after) => {
                format!(" (no longer {})", old.name())
            }
            _ if before.is_some_and(|it| it.contains(&b'\r')) && !self.after.contains(&b'\r') => {
                " (line ends change to LF)".to_owned()
            }
            _ => String::new(),
        };
        let (old, new) = (decode(before.unwrap_or_default()), decode(&self.after));
        let diff =
            similar::TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&old, &new);
        let hunks = diff.unified_diff().context_radius(2).missing_newline_hint(false).to_string();
        format!("{}{remark}\n{hunks}", self.path)
    }

    /// Makes the change, whole or not at all, and says what it did.
    pub fn apply(self) -> Result<String> {
        let path = &self.path;
        // The user may have taken minutes to approve, and may have used them to edit the file.
        let real = self.workspace.resolve_for_writing(path)?;
        ensure!(
            current_bytes(&real, path)? == self.before,
            "`{path}` has just changed. Read it again."
        );
        if self.before.as_ref() == Some(&self.after) {
            return Ok(format!("{path} already has this content. Nothing more to do."));
        }
        write_atomically(&real, &self.after).with_context(|| format!("cannot write `{path}`"))?;
        let lines = decode(&self.after).lines().count();
        let verb = if self.before.is_some() { "Changed" } else { "Created" };
        Ok(format!("Done. {verb} {path}, which now has {}.", count(lines, "line")))
    }
}

fn current_bytes(real: &Path, path: &str) -> Result<Option<Vec<u8>>> {
    let Ok(file) = real.metadata() else { return Ok(None) };
    ensure!(file.is_file(), "`{path}` is not a file. Give the path of one.");
    ensure!(!file.permissions().readonly(), "`{path}` is read-only. Ask the user to unlock it.");
    ensure!(
        file.len() <= MAX_EDIT_BYTES,
        "`{path}` is over 10 MiB, the limit for a change. Ask the user to make it."
    );
    std::fs::read(real).map(Some).with_context(|| format!("cannot read `{path}`"))
}

fn write_atomically(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    // Made by `File::create_new`, so that a new file gets the usual mode and not a private one.
    let mut draft =
        tempfile::Builder::new().make_in(folder, |path| std::fs::File::create_new(path))?;
    if let Ok(existing) = path.metadata() {
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
