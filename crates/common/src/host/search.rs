//! Listing and searching, as git sees the folder.

use super::read::open_text;
use super::workspace::holds_secrets;
use super::{PAGE_BYTES, Waiter, Workspace, in_background};
use crate::text::one_line;
use anyhow::{Result, anyhow, ensure};
use globset::GlobBuilder;
use regex::bytes::Regex;
use std::io::{BufRead, Read};
use std::path::Path;

/// A longer line is searched in pieces, to keep memory flat.
const PIECE_BYTES: u64 = 1024 * 1024;
const EXCERPT_BYTES: usize = 300;

impl Workspace {
    /// One path a line, folders ending in `/`. One level deep, or every level when given a `glob`.
    pub async fn list_dir(
        &self,
        path: &str,
        depth: Option<usize>,
        glob: Option<&str>,
    ) -> Result<String> {
        let glob = glob.filter(|glob| !glob.is_empty());
        let depth = depth.filter(|depth| *depth > 0).or(glob.is_none().then_some(1));
        let (workspace, path, filter) = (self.clone(), path.to_owned(), Filter::new(glob)?);
        in_background(move |waiter| {
            let folder = workspace.resolve_existing(&path)?;
            ensure!(folder.is_dir(), "`{path}` is a file, not a folder. Read it instead.");
            let mut found = Found::default();
            for entry in workspace.walk(&folder, depth).filter(|entry| entry.depth() > 0) {
                waiter.check()?;
                let slash =
                    if entry.file_type().is_some_and(|kind| kind.is_dir()) { "/" } else { "" };
                let line = workspace.display(entry.path()) + slash;
                if filter.accepts(entry.path(), &folder, &workspace) && !found.add(&line) {
                    break;
                }
            }
            Ok(found.finish("[nothing found]", "Use a narrower path, depth or glob"))
        })
        .await
    }

    /// `path:line: text` for each line that matches.
    pub async fn grep(&self, pattern: &str, path: &str, glob: Option<&str>) -> Result<String> {
        let filter = Filter::new(glob.filter(|glob| !glob.is_empty()))?;
        let (workspace, path, pattern) = (self.clone(), path.to_owned(), pattern.to_owned());
        in_background(move |waiter| {
            let regex = Regex::new(&pattern).map_err(|error| {
                let why = one_line(error.to_string().lines().last().unwrap_or_default(), 100);
                anyhow!(
                    "the pattern is not a regular expression ({why}). Put \\ before ( [ {{ * + ?"
                )
            })?;
            let start = workspace.resolve_existing(&path)?;
            let mut found = Found::default();
            for entry in workspace.walk(&start, None) {
                waiter.check()?;
                let (file, is_file) =
                    (entry.path(), entry.file_type().is_some_and(|it| it.is_file()));
                if is_file && !holds_secrets(file) && filter.accepts(file, &start, &workspace) {
                    // One unreadable file should not end a search of thousands.
                    _ = search_file(file, &workspace.display(file), &regex, &mut found, &waiter);
                }
                if found.full {
                    break;
                }
            }
            let none = "[no matches; try a shorter pattern, or (?i) before it to ignore case]";
            Ok(found.finish(none, "Use a narrower pattern, path or glob"))
        })
        .await
    }
}

fn search_file(
    file: &Path,
    name: &str,
    regex: &Regex,
    found: &mut Found,
    waiter: &Waiter,
) -> Result<()> {
    let Some(mut text) = open_text(file)? else { return Ok(()) };
    let (mut number, mut piece) = (1, Vec::new());
    while !found.full && (&mut text).take(PIECE_BYTES).read_until(b'\n', &mut piece)? > 0 {
        waiter.check()?;
        let line = piece.strip_suffix(b"\n").unwrap_or(&piece);
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        if let Some(hit) = regex.find(line) {
            found.add(&format!("{name}:{number}: {}", excerpt(line, hit.start())));
        }
        number += usize::from(piece.ends_with(b"\n"));
        piece.clear();
    }
    Ok(())
}

/// The line, or the part of a long one that is around `at`.
fn excerpt(line: &[u8], at: usize) -> String {
    let start = if line.len() > EXCERPT_BYTES { at.saturating_sub(EXCERPT_BYTES / 3) } else { 0 };
    let end = line.len().min(start + EXCERPT_BYTES);
    let dots = |cut| if cut { "…" } else { "" };
    let text = String::from_utf8_lossy(&line[start..end]);
    [dots(start > 0), text.trim_matches('\u{fffd}'), dots(end < line.len())].concat()
}

struct Filter(Option<globset::GlobMatcher>);

impl Filter {
    fn new(glob: Option<&str>) -> Result<Self> {
        let build = |glob: &str| {
            GlobBuilder::new(glob.trim_start_matches("./")).literal_separator(true).build()
        };
        let glob = glob.map(build).transpose();
        let glob =
            glob.map_err(|error| anyhow!("bad glob ({}). Write it like *.rs", error.kind()))?;
        Ok(Self(glob.map(|glob| glob.compile_matcher())))
    }

    /// A glob may describe the name, or the path from the folder searched or from the workspace.
    fn accepts(&self, path: &Path, folder: &Path, workspace: &Workspace) -> bool {
        let bases = [path.parent().unwrap_or(folder), folder, workspace.root()];
        let mut forms = bases.into_iter().filter_map(|base| path.strip_prefix(base).ok());
        self.0.as_ref().is_none_or(|glob| forms.any(|form| glob.is_match(form)))
    }
}

/// Lines of output, up to a page of them.
#[derive(Default)]
struct Found {
    text: String,
    full: bool,
}

impl Found {
    fn add(&mut self, line: &str) -> bool {
        self.full = self.text.len() + line.len() >= PAGE_BYTES;
        if !self.full {
            self.text.extend([line, "\n"]);
        }
        !self.full
    }

    fn finish(self, when_empty: &str, advice: &str) -> String {
        match (self.text.lines().count(), self.full) {
            (0, _) => when_empty.to_owned(),
            (lines, true) => {
                format!("{}[The first {lines} shown; the rest are left out. {advice}]", self.text)
            }
            _ => self.text,
        }
    }
}
