//! Cuts what a stage adds into the parts that its lesson takes one at a time. Each part is a diff
//! against the parts before it, so together they are the whole. `crates/tools/checkout/parts.toml` says which
//! change belongs where.

use super::files::{self, FileDiff};
use crate::repo::{self, Repo, Stage};
use anyhow::{Context, Result, bail, ensure};
use similar::DiffTag;
use std::collections::HashMap;

const FILE: &str = "crates/tools/checkout/parts.toml";
const SAME_START_CHARS: usize = 12;

#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    pub name: String,
    pub about: String,
    #[serde(rename = "files")]
    paths: Vec<String>,
    #[serde(default)]
    words: Vec<String>,
    #[serde(skip)]
    pub files: Vec<FileDiff>,
}

/// Empty unless `to` is the stage after `from`, and has parts.
pub fn between(repo: &Repo, from: &Stage, to: &Stage) -> Result<Vec<Part>> {
    let path = repo.root.join(FILE);
    if from.level + 1 != to.level || !path.exists() {
        return Ok(Vec::new());
    }
    let mut stages: HashMap<String, Vec<Part>> =
        toml::from_str(&repo::read(&path)?).with_context(|| format!("in {FILE}"))?;
    let mut parts = stages.remove(&to.name).unwrap_or_default();
    for file in files::between(from, to) {
        let pieces = pieces(&file, &parts);
        // The file as it is once this many parts have been made.
        let after = |made: usize| -> String {
            let texts = pieces.iter().map(|it| if it.part < made { &it.new } else { &it.old });
            texts.map(String::as_str).collect()
        };
        for (at, part) in parts.iter_mut().enumerate() {
            part.files.extend(FileDiff::of(&file.path, after(at), after(at + 1)));
        }
    }
    for Part { paths, files, .. } in &mut parts {
        files
            .sort_by_key(|file| paths.iter().position(|it| *it == file.path).unwrap_or(usize::MAX));
    }
    Ok(parts)
}

pub fn named(parts: Vec<Part>, name: &str) -> Result<Part> {
    let names: Vec<&str> = parts.iter().map(|part| part.name.as_str()).collect();
    ensure!(!names.is_empty(), "only the diff from one stage to the next has parts");
    let problem = format!("there is no part `{name}`; choose from {}", names.join(", "));
    parts.into_iter().find(|part| part.name == name).context(problem)
}

/// Fails if the parts have fallen behind the code. Only `check` asks: a learner may add files.
pub fn check(parts: &[Part]) -> Result<()> {
    for Part { name, paths, files, .. } in parts {
        if let Some(path) = paths.iter().find(|path| files.iter().all(|it| it.path != **path)) {
            bail!("{FILE}: the part `{name}` lists {path}, but changes nothing there");
        }
        if let Some(file) = files.iter().find(|it| it.is_new() && !paths.contains(&it.path)) {
            bail!("{FILE}: no part lists the new file {}", file.path);
        }
    }
    Ok(())
}

/// A stretch of a file, before and after the part that changes it.
struct Piece {
    old: String,
    new: String,
    part: usize,
}

fn pieces(file: &FileDiff, parts: &[Part]) -> Vec<Piece> {
    let home = parts.iter().position(|part| part.paths.contains(&file.path)).unwrap_or(0);
    if file.is_new() {
        return vec![Piece { old: String::new(), new: file.new.clone(), part: home }];
    }
    let old: Vec<&str> = file.old.split_inclusive('\n').collect();
    let new: Vec<&str> = file.new.split_inclusive('\n').collect();
    let mut pieces = Vec::new();
    for change in files::by_lines(&file.old, &file.new).ops() {
        let (old, new) = (&old[change.old_range()], &new[change.new_range()]);
        if matches!(change.tag(), DiffTag::Equal | DiffTag::Delete) {
            pieces.push(Piece { old: old.concat(), new: new.concat(), part: home });
        } else {
            pieces.extend(share_out(old, new, parts, home));
        }
    }
    pieces
}

/// A piece for each item of `new`, with the lines of `old` that it takes the place of.
fn share_out(old: &[&str], new: &[&str], parts: &[Part], home: usize) -> Vec<Piece> {
    let (mut pieces, mut part) = (Vec::new(), home);
    for item in items(new) {
        let mentions = |part: &Part| part.words.iter().any(|word| item.contains(word));
        part = parts.iter().position(mentions).unwrap_or(part);
        pieces.push(Piece { old: String::new(), new: item, part });
    }
    // A line is replaced by the next item that begins as it does, or else goes with the line above.
    let mut at = 0;
    for line in old {
        let start: String = line.trim().chars().take(SAME_START_CHARS).collect();
        at += pieces[at..].iter().position(|it| it.new.trim().starts_with(&start)).unwrap_or(0);
        pieces[at].old += line;
    }
    pieces
}

/// Added lines as the fields, statements or functions that they are, each with its comments.
fn items(lines: &[&str]) -> Vec<String> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let outermost = lines.iter().filter(|it| !it.trim().is_empty()).map(|it| indent(it)).min();
    let ends_item = |line: &&str| {
        let is_whole = line.trim_end().ends_with([',', ';', '}']) && !line.trim().starts_with("//");
        line.starts_with("//!") || is_whole && Some(indent(line)) == outermost
    };
    lines.split_inclusive(ends_item).map(<[&str]>::concat).collect()
}
