//! Files that people send. The sender chooses the name, so it is made safe first.

use crate::{Workspace, is_picture};
use anyhow::{Context, Result, bail};
use cap_std::fs::OpenOptions;
use secrets::open;
use std::io::{ErrorKind, Read, Write};
use tasks::{on_shared_threads, to_the_end};

/// Uploads go in this folder of the workspace.
const FOLDER: &str = "uploads";
const MAX_STEM_BYTES: usize = 120;
const MAX_EXTENSION_BYTES: usize = 10;
/// The second `sales.xlsx` is `sales--2.xlsx`. No safe name has this mark, so a sender's own
/// `sales-12.xlsx` is never taken for a twelfth.
const NUMBER_MARK: &str = "--";
/// A number can be taken already, by an upload that has come at the same moment.
const MAX_TRIES: u32 = 100;

/// Agents obey files with the first three of these names, and Windows takes the rest for devices.
const SPECIAL_STEMS: [&str; 7] = ["agents", "claude", "skill", "aux", "con", "nul", "prn"];

impl Workspace {
    /// Saves `bytes` as a new file, and returns its path. If `name` is taken, it gets a number, unless
    /// the latest file with that name has just these bytes.
    pub async fn save_upload(&self, name: &str, bytes: Vec<u8>) -> Result<String> {
        let workspace = self.share();
        let (stem, extension) = safe_name(name);
        let saved = to_the_end(move || {
            let latest = workspace.numbers_of(&stem, &extension).pop().unwrap_or(1);
            for number in latest..latest.saturating_add(MAX_TRIES) {
                let path = numbered(&stem, number, &extension);
                if workspace.save_unless_taken(&path, &bytes)? {
                    workspace.look_again(); // it may be a secret
                    return Ok(path);
                }
            }
            bail!("too many files have that name. Send it under another")
        });
        saved.await.context("it could not be saved")
    }

    /// The path of an upload that was sent as `name` and holds just `bytes`, however old it is.
    pub async fn find_upload(&self, name: &str, bytes: Vec<u8>) -> Result<Option<String>> {
        let workspace = self.share();
        let (stem, extension) = safe_name(name);
        let finding = on_shared_threads(move || {
            let numbers = workspace.numbers_of(&stem, &extension).into_iter();
            let mut paths = numbers.map(|number| numbered(&stem, number, &extension));
            Ok(paths.find(|path| workspace.holds(path, &bytes)))
        });
        finding.await
    }

    /// An upload never replaces a file, so a weekly job that names one would read the first week's for
    /// ever. If `path` has since been sent again, this returns a sentence that tells the model so.
    pub fn news_of_upload(&self, path: &str) -> Option<String> {
        // Chat apps and clipboards give every picture the same name.
        let real = self.inside(path).filter(|_| !is_picture(path))?;
        let name = real.strip_prefix(self.root().join(FOLDER)).ok()?.to_str()?;
        let (first_name, number) = without_number(name);
        let (stem, extension) = safe_name(&first_name);
        let latest = self.numbers_of(&stem, &extension).pop()?;
        if latest <= number {
            return None;
        }
        let latest = numbered(&stem, latest, &extension);
        Some(format!(
            "The user has since sent {first_name} again. The latest one is {latest}."
        ))
    }

    /// The same, for each upload whose name is in `text`.
    pub fn news_of_uploads_in(&self, text: &str) -> Vec<String> {
        let mut names = self.names_of_uploads();
        names.retain(|name| text.contains(name));
        let news = |name| self.news_of_upload(&format!("{FOLDER}/{name}"));
        names.into_iter().filter_map(news).collect()
    }

    fn names_of_uploads(&self) -> Vec<String> {
        let Ok(entries) = self.root().join(FOLDER).read_dir() else {
            return Vec::new();
        };
        let names = entries.flatten().map(|entry| entry.file_name());
        names.filter_map(|name| name.into_string().ok()).collect()
    }

    /// The numbers of the uploads that were sent under this name, the latest last.
    fn numbers_of(&self, stem: &str, extension: &str) -> Vec<u32> {
        let mut numbers = Vec::new();
        for name in self.names_of_uploads() {
            let (first_name, number) = without_number(&name);
            if first_name == format!("{stem}{extension}") {
                numbers.push(number);
            }
        }
        numbers.sort();
        numbers
    }

    fn holds(&self, path: &str, bytes: &[u8]) -> bool {
        let place = self.place_to_write(path);
        let Ok(file) = place.and_then(|place| self.open_file(&place)) else {
            return false;
        };
        let mut existing = Vec::new();
        let read = file.take(bytes.len() as u64 + 1).read_to_end(&mut existing);
        read.is_ok() && existing == bytes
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
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(self.holds(path, bytes)),
            Err(error) => Err(error.into()),
        }
    }
}

/// Whether the upload at `path` has got a number, because its name had been sent before.
pub fn is_sent_again(path: &str) -> bool {
    without_number(path).1 > 1 && !is_picture(path)
}

fn numbered(stem: &str, number: u32, extension: &str) -> String {
    match number {
        1 => format!("{FOLDER}/{stem}{extension}"),
        _ => format!("{FOLDER}/{stem}{NUMBER_MARK}{number}{extension}"),
    }
}

/// For `sales--2.xlsx`, returns `sales.xlsx` and 2. A name with no number is the first.
fn without_number(name: &str) -> (String, u32) {
    let (stem, rest) = name.split_once(NUMBER_MARK).unwrap_or((name, ""));
    let (digits, extension) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
    match digits.parse() {
        Ok(number) if !digits.starts_with(['0', '+']) => (format!("{stem}{extension}"), number),
        _ => (name.into(), 1),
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
    let name = words.join("_").replace(NUMBER_MARK, "_");
    let name = name.trim_matches(['.', '-']);

    let (stem, extension) = match name.rsplit_once('.') {
        Some((stem, extension)) if extension.len() <= MAX_EXTENSION_BYTES => {
            (stem, format!(".{extension}"))
        }
        _ => (name, String::new()),
    };
    let stem = stem[..stem.floor_char_boundary(MAX_STEM_BYTES)].trim_end_matches(['_', '.', '-']);
    let first = stem.split('.').next().unwrap_or_default().to_lowercase();
    let is_a_port = ["com", "lpt"].contains(&first.trim_end_matches(char::is_numeric));
    let stem = match stem {
        "" => "file".into(),
        _ if is_a_port || SPECIAL_STEMS.contains(&first.as_str()) => format!("file-{stem}"),
        _ => stem.into(),
    };
    (stem, extension)
}
