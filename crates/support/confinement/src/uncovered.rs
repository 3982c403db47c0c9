//! A cover is put over a file, and not over its name. An editor saves by renaming a new file over the
//! old one, and a command that is running then sees the new file. We can't prevent that. So we watch
//! for it, stop the command, and keep what it may have read from the model.

use secrets::open::read_small;
use secrets::paths::{Identity, identity_at};
use secrets::search::hide_values_of;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use text::redaction::{HIDDEN, Origin, hide};

const LOOK_EVERY: Duration = Duration::from_millis(10);
const MAX_FILE_BYTES: usize = 256 * 1024;
/// A shorter text may as well be an ordinary word.
const SHORTEST_SECRET: usize = 7;

/// A new file may be given the number of one that was deleted, but not its time of birth.
type Fingerprint = (Option<Identity>, Option<SystemTime>);

/// The covered files as they were when a command began.
pub struct Watch(Vec<(PathBuf, Fingerprint)>);

impl Watch {
    pub fn over(covered: impl Iterator<Item = PathBuf>) -> Self {
        Self(
            covered
                .filter_map(|path| Some((path.clone(), fingerprint(&path)?)))
                .collect(),
        )
    }

    /// Finishes once one has been replaced.
    pub async fn until_replaced(&self) {
        if self.0.is_empty() {
            return std::future::pending().await;
        }
        while self.replaced().is_empty() {
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    pub fn replaced(&self) -> Vec<&Path> {
        let is_replaced = |path, old| fingerprint(path).is_some_and(|new| new != old);
        let replaced = self.0.iter().filter(|(path, old)| is_replaced(path, *old));
        replaced.map(|(path, _)| path.as_path()).collect()
    }

    /// `output` without the secrets of these files, which git's history may repeat. One that is new
    /// since the command began was not hidden at all. The command may have made it, or the user may
    /// have, and we can't tell which, so its lines are taken out too.
    pub fn without_secrets(&self, mut output: String, secret_files: &[PathBuf]) -> String {
        let is_known = |now| self.0.iter().any(|(_, then)| Some(*then) == now);
        for file in secret_files {
            hide_values_of(file);
            if is_known(fingerprint(file)) {
                continue;
            }
            for line in lines_of(file) {
                output = output.replace(&line, HIDDEN);
                let value = line
                    .split_once('=')
                    .map_or("", |(_, it)| it.trim_matches([' ', '"', '\'']));
                let is_a_word = value.chars().all(char::is_alphabetic);
                if value.len() >= SHORTEST_SECRET && !is_a_word {
                    output = output.replace(value, HIDDEN);
                }
            }
        }
        output
    }
}

/// For a file that a command may have copied. Its lines are hidden in every later result.
pub fn hide_from_now_on(file: &Path) {
    hide_values_of(file);
    for line in lines_of(file) {
        hide(&line, HIDDEN, Origin::Workspace);
    }
}

fn lines_of(file: &Path) -> Vec<String> {
    let text = text::decode(&read_small(file, MAX_FILE_BYTES).unwrap_or_default());
    let lines = text
        .lines()
        .map(str::trim)
        .filter(|line| line.len() >= SHORTEST_SECRET);
    lines
        .filter(|line| !line.starts_with(['#', '[']))
        .map(str::to_owned)
        .collect()
}

fn fingerprint(path: &Path) -> Option<Fingerprint> {
    Some((identity_at(path), path.metadata().ok()?.created().ok()))
}
