//! The files that a message names.

use crate::{Workspace, converter, is_picture};
use std::collections::HashMap;
use std::path::Path;

/// No file is looked for past this many `@`s, or this far from its own.
const MAX_MENTIONS: usize = 200;
const MAX_NAME_CHARS: usize = 255;
/// Names without an `@` are looked for only this far into a message.
const MAX_SEARCHED_BYTES: usize = 2000;

/// The files that `text` names as `@path` or `@"a path"`.
///
/// A program that has set a converter gets the pictures from [`marked_pictures`] instead.
pub fn marked<'a>(text: &'a str, workspace: &Workspace) -> Vec<&'a str> {
    let mut paths = all_marked(text, workspace);
    paths.retain(|path| !(converter::is_set() && is_picture(path)));
    paths
}

pub fn marked_pictures<'a>(text: &'a str, workspace: &Workspace) -> Vec<&'a str> {
    let mut paths = all_marked(text, workspace);
    paths.retain(|path| is_picture(path));
    paths
}

fn all_marked<'a>(text: &'a str, workspace: &Workspace) -> Vec<&'a str> {
    let in_an_address = |at: usize| text[..at].ends_with(|c: char| c.is_ascii_alphanumeric());
    let marks = text
        .match_indices('@')
        .map(|(at, _)| at)
        .filter(|at| !in_an_address(*at));
    let mut paths = Vec::new();
    for at in marks.take(MAX_MENTIONS) {
        let is_file = |path: &&str| {
            let real = secrets::paths::follow(workspace.root(), Path::new(path));
            real.is_some_and(|real| real.is_file())
        };
        let path = readings(&text[at + 1..]).into_iter().find(is_file);
        paths.extend(path.filter(|path| !paths.contains(path)));
    }
    if !paths.is_empty() {
        workspace.look_again(); // the user has had time to change files, and these are about to be read
    }
    paths
}

/// Where the name may end, the longest first. Chinese puts no space after it, and no language does
/// before a comma.
fn readings(text: &str) -> Vec<&str> {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted
            .split_once('"')
            .map(|(path, _)| path)
            .into_iter()
            .collect();
    }
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let goes_on = |rest: &str| {
        let rest = rest.strip_prefix('.').unwrap_or(rest);
        rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "_-/".contains(c))
    };
    let cuts = word
        .char_indices()
        .map(|(at, _)| at)
        .chain([word.len()])
        .take(MAX_NAME_CHARS + 1);
    let mut readings: Vec<&str> = cuts
        .filter(|at| !goes_on(&word[*at..]))
        .map(|at| &word[..at])
        .collect();
    readings.reverse();
    readings
}

/// The files that `text` gives by path, then by name, then by name without the extension, as "the
/// invoice" gives invoice.txt. A name that several files share gives none of them.
pub fn unmarked<'a>(text: &str, files: &'a [String]) -> Vec<&'a str> {
    let text = text[..text.floor_char_boundary(MAX_SEARCHED_BYTES)].to_lowercase();
    let mut found = Vec::new();
    for spell in [whole_path, file_name, stem] {
        let named: Vec<&str> = files
            .iter()
            .map(String::as_str)
            .filter(|it| has_word(&text, spell(it)))
            .collect();
        let mut spellings = HashMap::<&str, usize>::new();
        named
            .iter()
            .for_each(|path| *spellings.entry(spell(path)).or_default() += 1);
        for path in named {
            if spellings[spell(path)] == 1 && !found.contains(&path) {
                found.push(path);
            }
        }
    }
    found
}

fn whole_path(path: &str) -> &str {
    path
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

fn stem(path: &str) -> &str {
    Path::new(path)
        .file_stem()
        .and_then(|it| it.to_str())
        .unwrap_or(path)
}

/// Chinese puts no space around a word, so only a neighbour that would lengthen a path counts.
fn has_word(text: &str, word: &str) -> bool {
    let word = word.to_lowercase();
    let is_in_a_path = |c: char| c.is_ascii_alphanumeric() || "_-/".contains(c);
    let stands_alone = |at: usize| {
        let before = &text[..at];
        let after = &text[at + word.len()..];
        let after = after.strip_prefix('.').unwrap_or(after);
        !before.trim_end_matches("./").ends_with(is_in_a_path) && !after.starts_with(is_in_a_path)
    };
    word.len() > 3 && text.match_indices(&word).any(|(at, _)| stands_alone(at))
}
