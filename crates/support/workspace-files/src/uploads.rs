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
    /// the latest file with that name has just these bytes.
    pub async fn save_upload(&self, name: &str, bytes: Vec<u8>) -> Result<String> {
        let workspace = self.share();
        let (stem, extension) = safe_name(name);
        let saved = to_the_end(move || {
            let is_taken = workspace
                .root()
                .join(numbered(&stem, 1, &extension))
                .exists();
            let first = if is_taken {
                workspace.latest_number(&stem, &extension)
            } else {
                1
            };
            for number in first..=MAX_WITH_ONE_NAME {
                let path = numbered(&stem, number, &extension);
                if workspace.save_unless_taken(&path, &bytes)? {
                    workspace.look_again(); // it may be a secret
                    return Ok(path);
                }
            }
            bail!("{MAX_WITH_ONE_NAME} files have that name. Send it under another")
        });
        saved.await.context("it could not be saved")
    }

    /// If `path` is an upload, and one with the same name has come since, returns the latest one's path.
    pub fn later_upload(&self, path: &str) -> Option<String> {
        let real = self.inside(path)?;
        let name = real.strip_prefix(self.root().join(FOLDER)).ok()?.to_str()?;
        let (stem, extension) = safe_name(name);
        let exists = |path: String| self.root().join(path).is_file();
        let (stem, number) = stem
            .rsplit_once('-')
            .and_then(|(first, number)| Some((first, number.parse().ok()?)))
            .filter(|(first, _)| exists(numbered(first, 1, &extension)))
            .unwrap_or((&stem, 1));
        let latest = self.latest_number(stem, &extension);
        (latest > number).then(|| numbered(stem, latest, &extension))
    }

    /// The highest number that a file of this name has, or 1.
    fn latest_number(&self, stem: &str, extension: &str) -> u32 {
        let entries = self
            .root()
            .join(FOLDER)
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        let numbers = entries.filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            name.strip_prefix(stem)?
                .strip_prefix('-')?
                .strip_suffix(extension)?
                .parse()
                .ok()
        });
        // A higher one is not ours. It may be a year.
        numbers
            .filter(|number| (2..=MAX_WITH_ONE_NAME).contains(number))
            .max()
            .unwrap_or(1)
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

fn numbered(stem: &str, number: u32, extension: &str) -> String {
    match number {
        1 => format!("{FOLDER}/{stem}{extension}"),
        _ => format!("{FOLDER}/{stem}-{number}{extension}"),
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
