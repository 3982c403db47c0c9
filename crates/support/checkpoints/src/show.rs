//! A turn's changes as people read them.

use crate::entry::{Difference, Entry, Version, Why};
use crate::list::Listing;
use crate::scan::Scanner;
use crate::scope::Scope;
use crate::tables::Tables;
use anyhow::Result;
use std::path::Path;
use text::{count, decode, encoding_of};
use workspace_files::{preview, printable};

/// After so much, files are only named.
const MAX_BYTES: usize = 128 * 1024;
const MAX_FILES: usize = 200;

pub fn diffs(
    tables: &Tables,
    differences: &[Difference],
    scanner: &Scanner,
) -> Result<Vec<String>> {
    let mut diffs = Vec::new();
    let mut bytes = 0;
    for difference in differences.iter().take(MAX_FILES) {
        let diff = if bytes < MAX_BYTES {
            diff(tables, difference, scanner)?
        } else {
            heading(difference)
        };
        bytes += diff.len();
        diffs.push(diff);
    }
    if differences.len() > MAX_FILES {
        diffs.push(format!(
            "… and {}",
            count(differences.len() - MAX_FILES, "more file")
        ));
    }
    Ok(diffs)
}

fn diff(tables: &Tables, it: &Difference, scanner: &Scanner) -> Result<String> {
    let sides = || it.before.iter().chain(&it.after);
    // An earlier release copied some of the files that now count as secret.
    let secret = scanner.is_secret(&it.path) && !sides().all(Entry::is_folder);
    if let Some(why) = sides()
        .find_map(Entry::left_out)
        .or(secret.then_some(Why::Secret))
    {
        return Ok(format!("{}, not shown: {}", heading(it), reason(why)));
    }
    let content = |side: &Option<Entry>| {
        side.as_ref()
            .and_then(Entry::hash)
            .map(|it| tables.content(it))
    };
    let before = content(&it.before).transpose()?;
    let after = content(&it.after).transpose()?;
    // An undo keeps such a file, and a redo makes it part of the turn.
    if before
        .iter()
        .chain(&after)
        .any(|bytes| bytes.len() as u64 > scanner.limits.file_bytes)
    {
        return Ok(format!(
            "{}, not shown: {}",
            heading(it),
            reason(Why::Large)
        ));
    }
    if before
        .iter()
        .chain(&after)
        .any(|bytes| encoding_of(bytes).is_none())
    {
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
    let path = label(it);
    match (&it.before, &it.after) {
        (None, Some(new)) => format!("{path} (new {})", kind(new)),
        (Some(_), None) => format!("{path} (deleted)"),
        (Some(old), Some(new)) if kind(old) != kind(new) => format!("{path} (now a {})", kind(new)),
        (Some(old), Some(new)) => match (mode(old), mode(new)) {
            (Some(old), Some(new)) if old != new => {
                format!("{path} (mode {old:o} becomes {new:o})")
            }
            _ => path,
        },
        (None, None) => path,
    }
}

fn kind(entry: &Entry) -> &'static str {
    match entry.version {
        Version::Link { .. } => "link",
        _ if entry.is_folder() => "folder",
        _ => "file",
    }
}

fn mode(entry: &Entry) -> Option<u32> {
    match entry.version {
        Version::File { mode, .. } | Version::Folder { mode } => Some(mode),
        _ => None,
    }
}

/// The names of what has no copy. What git or a build can make again comes last.
pub fn left_out(
    listing: &Listing,
    scope: &Scope,
    scanner: &Scanner,
    is_confined: bool,
) -> Vec<String> {
    if let Scope::File { path, .. } = scope {
        let path = Path::new(path);
        let is_left_out = match listing.found.get(path) {
            Some(sighting) => sighting.left_out.is_some(),
            None => scanner.is_secret(path),
        };
        return Vec::from_iter(is_left_out.then(|| printable(path)));
    }
    let mut names = Vec::new();
    for (path, sighting) in &listing.found {
        let is_in_reach = |why: &Why| !is_confined || !matches!(why, Why::Git | Why::Secret);
        if let Some(why) = sighting.left_out.filter(is_in_reach) {
            let slash = if sighting.metadata.is_dir() { "/" } else { "" };
            names.push((
                matches!(why, Why::Git | Why::Build),
                printable(path) + slash,
            ));
        }
    }
    names.sort();
    names.into_iter().map(|(_, name)| name).collect()
}

pub fn label(it: &Difference) -> String {
    let is_folder = it.before.iter().chain(&it.after).all(Entry::is_folder);
    printable(&it.path) + if is_folder { "/" } else { "" }
}

pub fn reason(why: Why) -> &'static str {
    match why {
        Why::Ignored => "it is ignored",
        Why::Secret => "it may hold secrets",
        Why::Large => "it is over 10 MiB",
        Why::NoRoom => "there was no room for a copy",
        Why::Unreadable => "it could not be read",
        Why::Moved => "it came from where no copy is kept",
        Why::Build => "it is a folder that a build remakes",
        Why::Git => "it is git's own",
        Why::Deep => "it lies too deep",
        Why::Late => "it changed after the agent was cut off",
    }
}
