//! A turn's changes as people read them.

use super::scan::{Entry, Version, Why};
use super::tables::{Difference, Tables};
use crate::host::preview;
use crate::host::workspace::printable;
use crate::text::{count, decode, encoding_of};
use anyhow::Result;

/// After so much, files are only named.
const MAX_BYTES: usize = 128 * 1024;
const MAX_FILES: usize = 200;

pub fn diffs(tables: &Tables, differences: &[Difference]) -> Result<Vec<String>> {
    let (mut diffs, mut bytes) = (Vec::new(), 0);
    for difference in differences.iter().take(MAX_FILES) {
        let diff = if bytes < MAX_BYTES { diff(tables, difference)? } else { heading(difference) };
        bytes += diff.len();
        diffs.push(diff);
    }
    if differences.len() > MAX_FILES {
        diffs.push(format!("… and {}", count(differences.len() - MAX_FILES, "more file")));
    }
    Ok(diffs)
}

fn diff(tables: &Tables, it: &Difference) -> Result<String> {
    let sides = || it.before.iter().chain(&it.after);
    if let Some(why) = sides().find_map(Entry::left_out) {
        return Ok(format!("{}, not shown: {}", heading(it), reason(why)));
    }
    let content =
        |side: &Option<Entry>| side.as_ref().and_then(Entry::hash).map(|it| tables.content(it));
    let (before, after) = (content(&it.before).transpose()?, content(&it.after).transpose()?);
    if before.iter().chain(&after).any(|bytes| encoding_of(bytes).is_none()) {
        return Ok(format!("{}, not shown: it is binary", heading(it)));
    }
    Ok(match (before, after) {
        (Some(before), Some(after)) => preview::diff(&heading(it), Some(&before), &after),
        // With one side only, there is no change of encoding or line ends to warn of.
        (before, after) => {
            let [before, after] = [before, after].map(|it| decode(&it.unwrap_or_default()));
            preview::diff(&heading(it), Some(before.as_bytes()), after.as_bytes())
        }
    })
}

/// The path, and whatever has happened to it that lines of text would not show.
fn heading(it: &Difference) -> String {
    let (path, [before, after]) = (label(it), [&it.before, &it.after].map(|it| it.as_ref()));
    match (before.map(|it| &it.version), after.map(|it| &it.version)) {
        (None, Some(new)) => format!("{path} (new {})", kind(new)),
        (Some(_), None) => format!("{path} (deleted)"),
        (Some(old), Some(new)) if kind(old) != kind(new) => format!("{path} (now a {})", kind(new)),
        (Some(Version::File { mode: old, .. }), Some(Version::File { mode: new, .. }))
        | (Some(Version::Folder { mode: old }), Some(Version::Folder { mode: new }))
            if old != new =>
        {
            format!("{path} (mode {old:o} becomes {new:o})")
        }
        _ => path,
    }
}

fn kind(version: &Version) -> &'static str {
    match version {
        Version::Link { .. } => "link",
        _ if version.is_folder() => "folder",
        _ => "file",
    }
}

pub fn label(it: &Difference) -> String {
    let is_folder = it.before.iter().chain(&it.after).all(|it| it.version.is_folder());
    printable(&it.path) + if is_folder { "/" } else { "" }
}

pub fn reason(why: Why) -> &'static str {
    match why {
        Why::Ignored => "it is ignored",
        Why::Secret => "it may hold secrets",
        Why::Large => "it is over 10 MiB",
        Why::NoRoom => "the workspace is over 256 MiB",
        Why::Unreadable => "it could not be read",
        Why::Moved => "it came from where no copy is kept",
    }
}
