//! Files that people send. The sender chooses the name, so it is made safe first.

use crate::Workspace;
use anyhow::{Context, Result, bail};
use cap_std::fs::OpenOptions;
use secrets::open;
use std::io::{ErrorKind, Read, Write};
use tasks::to_the_end;

/// Uploads go in this folder of the workspace.
const FOLDER: &str = "uploads";
const MAX_STEM_BYTES: usize = 120;
const MAX_EXTENSION_BYTES: usize = 10;
const MAX_WITH_ONE_NAME: u32 = 1000;

/// Agents obey files with the first three of these names, and Windows takes the rest for devices.
const SPECIAL_STEMS: [&str; 7] = ["agents", "claude", "skill", "aux", "con", "nul", "prn"];

impl Workspace {
    /// Saves `bytes` as a new file, and returns its path. If `name` is taken, it gets a number, unless
    /// that file has just these bytes.
    pub async fn save_upload(&self, name: &str, bytes: Vec<u8>) -> Result<String> {
        let workspace = self.share();
        let (stem, extension) = safe_name(name);
        let saved = to_the_end(move || {
            for number in 1..=MAX_WITH_ONE_NAME {
                let suffix = if number == 1 {
                    String::new()
                } else {
                    format!("-{number}")
                };
                let path = format!("{FOLDER}/{stem}{suffix}{extension}");
                if workspace.save_unless_taken(&path, &bytes)? {
                    workspace.look_again(); // it may be a secret
                    return Ok(path);
                }
            }
            bail!("{MAX_WITH_ONE_NAME} files have that name. Send it under another")
        });
        saved.await.context("it could not be saved")
    }

    /// Returns whether the file at `path` now holds `bytes`.
    fn save_unless_taken(&self, path: &str, bytes: &[u8]) -> Result<bool> {
        let place = self.place_to_write(path)?;
        // A link here could lead to a folder of instructions.
        let real = self.root().join(path);
        if place.real != real && real.is_symlink() {
            return Ok(false);
        }
        let folder = open::folder(self.root(), &self.root().join(FOLDER), true)?;
        let name = real.file_name().unwrap_or_default();
        match folder.open_with(name, OpenOptions::new().write(true).create_new(true)) {
            Ok(mut file) => {
                let written = file.write_all(bytes).and_then(|()| file.sync_all());
                written.inspect_err(|_| _ = folder.remove_file(name))?;
                Ok(true)
            }
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                let Ok(file) = self.open_file(&place) else {
                    return Ok(false);
                };
                let mut existing = Vec::new();
                let read = file.take(bytes.len() as u64 + 1).read_to_end(&mut existing);
                Ok(read.is_ok() && existing == bytes)
            }
            Err(error) => Err(error.into()),
        }
    }
}

/// The stem, and the extension with its dot. They have only letters, digits, `-`, `_` and inner dots,
/// so they mean nothing to a shell, to Markdown or to any file system.
pub(crate) fn safe_name(name: &str) -> (String, String) {
    let name = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let is_plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let words: Vec<&str> = name
        .split(|c| !is_plain(c))
        .filter(|word| !word.is_empty())
        .collect();
    let name = words.join("_");
    let name = name.trim_matches(['.', '-']);

    let (stem, extension) = match name.rsplit_once('.') {
        Some((stem, extension)) if extension.len() <= MAX_EXTENSION_BYTES => {
            (stem, format!(".{extension}"))
        }
        _ => (name, String::new()),
    };
    let stem = stem[..stem.floor_char_boundary(MAX_STEM_BYTES)].trim_end_matches(['_', '.']);
    let first = stem.split('.').next().unwrap_or_default().to_lowercase();
    let is_a_port = ["com", "lpt"].contains(&first.trim_end_matches(char::is_numeric));
    let stem = match stem {
        "" => "file".into(),
        _ if is_a_port || SPECIAL_STEMS.contains(&first.as_str()) => format!("file-{stem}"),
        _ => stem.into(),
    };
    (stem, extension)
}
