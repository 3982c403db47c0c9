//! A change to a file, worked out first and made later, so that it can be shown in between.

use super::protected::plain;
use super::workspace::Place;
use super::{Workspace, edit, open, preview, save};
use crate::secret::would_lose_a_key;
use crate::text::{count, decode};
use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::path::Path;

pub(super) const MAX_EDIT_BYTES: u64 = 10 * 1024 * 1024;

pub struct Change {
    pub(super) workspace: Workspace,
    path: String,
    /// `None` for a new file.
    before: Option<Vec<u8>>,
    pub(super) after: Vec<u8>,
    /// Whether whoever asked for the change has missed nothing that others did to the file.
    is_known: bool,
}

impl Workspace {
    /// Prepares to create or replace a file. It will hold exactly `content`, as UTF-8.
    pub fn prepare_write(&self, path: &str, content: &str, create_dirs: bool) -> Result<Change> {
        let place = self.place_to_write(path)?;
        ensure!(!path.ends_with('/'), "`{path}` names a folder. Add the file's name.");
        let before = self.current_bytes(&place, path)?;
        ensure!(
            self.is_as_seen(&place, before.as_deref()) != Some(false),
            "not run. `{path}` may have changed since you saw it, and the change would be lost. \
             Read it again, to its end, or use edit_file."
        );
        ensure!(
            !would_lose_a_key(&decode(before.as_deref().unwrap_or_default()), content),
            "not run. `{path}` holds a key that is hidden from you. Use edit_file, and leave it be."
        );
        let folder = place.real.parent().unwrap_or(self.root());
        ensure!(
            create_dirs || folder.is_dir(),
            "the folder `{}` does not exist. Check the path, or set create_dirs to true.",
            self.display(folder)
        );
        let (workspace, path) = (self.share(), self.display(&place.real));
        Ok(Change { workspace, path, before, after: content.into(), is_known: true })
    }

    /// Prepares to replace the one place where the file, as `read_file` shows it, says `old`.
    /// With `all`, it replaces every such place.
    pub fn prepare_edit(&self, path: &str, old: &str, new: &str, all: bool) -> Result<Change> {
        let place = self.place_to_write(path)?;
        let before = self.current_bytes(&place, path)?;
        let before =
            before.with_context(|| format!("`{path}` does not exist. {}", self.beside(path)))?;
        let after = edit::replace(&before, old, new, all);
        let after = after.with_context(|| format!("`{path}` was not changed"))?;
        // An edit keeps what others have added, but its author has still not seen that.
        let is_known = self.is_as_seen(&place, Some(&before)) != Some(false);
        let (workspace, path) = (self.share(), self.display(&place.real));
        Ok(Change { workspace, path, before: Some(before), after, is_known })
    }

    /// For a conversation that is taken up again: `path` said `text` when it was last seen.
    pub(crate) fn remember(&self, path: &str, text: &str) {
        self.inside(path).iter().for_each(|real| self.seen.note(real, Some(text)));
    }

    fn is_as_seen(&self, place: &Place, bytes: Option<&[u8]>) -> Option<bool> {
        self.seen.matches(&place.real, &decode(bytes?))
    }

    fn current_bytes(&self, place: &Place, path: &str) -> Result<Option<Vec<u8>>> {
        let Ok(file) = place.real.metadata() else { return Ok(None) };
        ensure!(file.is_file(), "`{path}` is not a file. Give the path of one.");
        ensure!(
            !file.permissions().readonly(),
            "`{path}` is read-only. Ask the user to unlock it."
        );
        let mut bytes = Vec::new();
        let file = self.open_file(place).with_context(|| format!("cannot read `{path}`"))?;
        file.take(MAX_EDIT_BYTES + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= MAX_EDIT_BYTES,
            "`{path}` is over 10 MiB, the limit for a change. Ask the user to make it."
        );
        Ok(Some(bytes))
    }
}

impl Change {
    /// A unified diff, under a line that names the file and warns of what a diff can't show.
    pub fn diff(&self) -> String {
        preview::diff(&self.path, self.before.as_deref(), &self.after)
    }

    /// Where the file really is, from the workspace.
    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether the file is called `name`, in any folder, or is the workspace's `name` by a link.
    pub fn is_to(&self, name: &str) -> bool {
        let (root, path) = (self.workspace.root(), Path::new(&self.path));
        plain(path.file_name().unwrap_or_default()) == name
            || same_file::is_same_file(root.join(name), root.join(path)).unwrap_or(false)
    }

    /// Makes the change, and says what it did.
    pub fn apply(self) -> Result<String> {
        let Self { workspace, path, before, after, is_known } = self;
        // The user may have taken minutes to approve, and may have used them to edit the file.
        let place = workspace.place_to_write(&path)?;
        let is_unchanged = workspace.current_bytes(&place, &path)? == before;
        ensure!(is_unchanged, "`{path}` has just changed. Read it again.");
        let is_needed = before.as_ref() != Some(&after);
        if is_needed {
            let written = write(&workspace, &place, before.as_deref(), &after);
            written.with_context(|| format!("cannot write `{path}`"))?;
        }
        let text = decode(&after);
        if is_known {
            workspace.seen.note(&place.real, Some(&text));
        }
        if !is_needed {
            return Ok(format!("{path} already has this content. Nothing more to do."));
        }
        let verb = if before.is_some() { "Changed" } else { "Created" };
        if text.trim().is_empty() {
            // Told "Done", a small model reports success with nothing written.
            let advice = "If it should hold something, write it again with the whole text.";
            return Ok(format!("{verb} {path}, but it is empty. {advice}"));
        }
        Ok(format!("Done. {verb} {path}, which now has {}.", count(text.lines().count(), "line")))
    }
}

fn write(workspace: &Workspace, place: &Place, before: Option<&[u8]>, after: &[u8]) -> Result<()> {
    let (root, name) = (workspace.root(), place.real.file_name().unwrap_or_default());
    let folder = open::folder(root, place.real.parent().unwrap_or(root), true)?;
    match before {
        None => Ok(save::create(&folder, name, after)?),
        Some(before) => {
            let file = open::file(&folder, name, true, &place.protected)?;
            Ok(save::replace(&folder, name, &file, before, after)?)
        }
    }
}
