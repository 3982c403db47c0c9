//! Listing and searching, as git sees the folder.

use crate::Workspace;
use crate::converter;
use crate::read::open_text;
use crate::skipped::{MAX_NOTES_BYTES, Skipped};
use crate::tool_names::tool_names;
use crate::walk::{Entry, walk};
use crate::workspace::Place;
use anyhow::{Context, Result, anyhow, ensure};
use cap_fs_ext::DirExt;
use globset::GlobBuilder;
use regex::bytes::Regex;
use secrets::paths::is_env_file;
use secrets::protected::Protected;
use secrets::secret_places::{KEY_FILE_BYTES, is_a_key_file};
use std::borrow::Cow;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, Read, Seek};
use std::ops::ControlFlow;
use std::path::Path;
use tasks::{Waiter, in_background};
use text::redaction::redact_result;
use text::{PAGE_BYTES, one_line};
use unicode_normalization::{UnicodeNormalization, is_nfd};

/// A longer line is searched in pieces, to keep memory flat.
const PIECE_BYTES: u64 = 4 * 1024 * 1024;
/// Each piece begins with this much of the one before, so that a match may lie across the cut.
const OVERLAP_BYTES: usize = 64 * 1024;
/// A cut is not the start or the end of the line, so `^`, `$` and `\b` must not match this near one.
const MARGIN_BYTES: usize = 4;
const EXCERPT_BYTES: usize = 300;
const LONGEST_SECRET: usize = 4096;
const MAX_CONTEXT_LINES: usize = 20;

impl Workspace {
    /// One path a line, folders ending in `/`. One level deep, or every level when given a `glob`.
    pub async fn list_dir(
        &self,
        path: &str,
        depth: Option<usize>,
        glob: Option<&str>,
    ) -> Result<String> {
        let glob = glob.filter(|glob| !glob.is_empty());
        let default_depth = if glob.is_some() { usize::MAX } else { 1 };
        let depth = depth.filter(|depth| *depth > 0).unwrap_or(default_depth);
        let workspace = self.share();
        let path = path.to_owned();
        let filter = Filter::new(glob)?;
        in_background(move |waiter| {
            let folder = workspace.resolve_existing(&path)?;
            ensure!(
                folder.is_dir(),
                "`{path}` is a file, not a folder. Read it instead, with {}.",
                tool_names().read
            );
            let mut found = Found::default();
            let listed = walk(workspace.root(), &folder, depth, |entry| {
                if filter.accepts(&entry.path, &folder, &workspace) {
                    let slash = if entry.kind.is_dir() { "/" } else { "" };
                    found.add(&(workspace.display(&entry.path) + slash));
                }
                found.wants_more(&waiter)
            });
            listed.with_context(|| format!("cannot list `{path}`"))?;
            Ok(found.finish("[nothing found]", "Use a narrower path, depth or glob"))
        })
        .await
    }

    /// `path:line: text` for each line that matches. The `context` lines on each side of it are
    /// given as `path-line- text`.
    pub async fn grep(
        &self,
        pattern: &str,
        path: &str,
        glob: Option<&str>,
        context: usize,
    ) -> Result<String> {
        let filter = Filter::new(glob.filter(|glob| !glob.is_empty()))?;
        let workspace = self.share();
        let path = path.to_owned();
        let pattern = pattern.to_owned();
        in_background(move |waiter| {
            // `é` may be stored as one character or as two, and looks the same.
            let pattern: String = pattern.nfc().collect();
            let has_accents = !is_nfd(&pattern);
            let regex = Regex::new(&pattern).map_err(|error| {
                let why = one_line(error.to_string().lines().last().unwrap_or_default(), 100);
                anyhow!(
                    "the pattern is not a regular expression ({why}). Put \\ before ( [ {{ * + ?"
                )
            })?;
            let context = context.min(MAX_CONTEXT_LINES);
            let found = Found::default();
            let skipped = Skipped::default();
            let mut search = Search {
                regex,
                has_accents,
                context,
                found,
                skipped,
                waiter,
            };
            let start = workspace.place_to_read(&path)?.unless_secret(&path)?;
            search
                .under(&start, &filter, &workspace)
                .with_context(|| format!("cannot search `{path}`"))?;
            let none = "[no matches; try a single word, or (?i) before it to ignore case]";
            let found = search
                .found
                .finish(none, "Use a narrower pattern, path or glob");
            Ok(search.skipped.add_notes_to(found))
        })
        .await
    }
}

struct Search {
    regex: Regex,
    has_accents: bool,
    context: usize,
    found: Found,
    skipped: Skipped,
    waiter: Waiter,
}

impl Search {
    fn under(&mut self, start: &Place, filter: &Filter, workspace: &Workspace) -> Result<()> {
        let Place {
            real, protected, ..
        } = start;
        if !real.is_dir() {
            return self.file(workspace.open_file(start)?, &workspace.display(real));
        }
        Ok(walk(workspace.root(), real, usize::MAX, |entry| {
            let name = entry.path.file_name().unwrap_or_default();
            if entry.kind.is_dir()
                && entry
                    .folder
                    .open_dir_nofollow(name)
                    .and_then(|it| it.entries())
                    .is_err()
            {
                self.skipped
                    .unreadable
                    .push(workspace.display(&entry.path) + "/");
            }
            if entry.kind.is_file() && filter.accepts(&entry.path, real, workspace) {
                self.entry(entry, protected, workspace.display(&entry.path));
            }
            self.found.wants_more(&self.waiter)
        })?)
    }

    /// One file that can't be searched should not end a search of thousands.
    fn entry(&mut self, entry: &Entry, protected: &Protected, shown_name: String) {
        if is_env_file(&entry.path) || protected.is_secret(&entry.path) {
            return self.skipped.secret.push(shown_name);
        }
        if protected.has_path(&entry.path) {
            return; // the agent's own files are no part of what the user is asking about
        }
        let name = entry.path.file_name().unwrap_or_default();
        let searched = protected.open(entry.folder, name, false).and_then(|file| {
            ensure!(
                !protected.has_secret_file(&file.metadata()?),
                "it is a secret's other name"
            );
            self.file(file.into_std(), &shown_name)
        });
        match searched {
            Ok(()) => {}
            Err(_) if protected.has(&entry.path) || protected.has_secret(&entry.path) => {
                self.skipped.secret.push(shown_name);
            }
            Err(_) => self.skipped.unreadable.push(shown_name),
        }
    }

    fn file(&mut self, mut file: File, name: &str) -> Result<()> {
        let start = || {
            let mut bytes = Vec::new();
            _ = (&file).take(KEY_FILE_BYTES).read_to_end(&mut bytes);
            bytes
        };
        if is_a_key_file(Path::new(name), start) {
            self.skipped.secret.push(name.into());
            return Ok(());
        }
        file.rewind()?;
        if let Some(converter) = converter::reader_of(Path::new(name)) {
            let text = converter::whole_file(file)
                .and_then(|bytes| converter.read(Path::new(name), &bytes, &self.waiter));
            return match text {
                Ok(text) => self.lines(text.as_bytes(), name),
                Err(error) => {
                    self.skipped.add_document(name, &error);
                    Ok(())
                }
            };
        }
        // A PDF may begin as text, but its words are compressed.
        let text = open_text(file)?.filter(|_| !name.to_lowercase().ends_with(".pdf"));
        let Some(text) = text else {
            self.skipped.binary.push(name.into());
            return Ok(());
        };
        self.lines(text, name)
    }

    fn lines(&mut self, mut text: impl BufRead, name: &str) -> Result<()> {
        let mut piece = Vec::new();
        // The context that a match here would get, and how much the last one is still owed.
        let mut before = VecDeque::new();
        let mut owed = 0;
        for number in 1_u64.. {
            if self.found.full || text.fill_buf()?.is_empty() {
                break;
            }
            match self.next_line(&mut text, &mut piece)? {
                Line::Match(excerpt) => {
                    before
                        .drain(..)
                        .for_each(|line: String| self.found.add(&line));
                    self.found.add(&format!("{name}:{number}: {excerpt}"));
                    owed = self.context;
                }
                Line::Other(excerpt) if owed > 0 => {
                    self.found.add(&format!("{name}-{number}- {excerpt}"));
                    owed -= 1;
                }
                Line::Other(excerpt) if self.context > 0 => {
                    before.push_back(format!("{name}-{number}- {excerpt}"));
                    before.drain(..before.len().saturating_sub(self.context));
                }
                Line::Other(_) => {}
            }
        }
        Ok(())
    }

    /// Reads one line, however long, and searches it. `piece` is only a buffer.
    fn next_line(&self, text: &mut impl BufRead, piece: &mut Vec<u8>) -> Result<Line> {
        piece.clear();
        let mut start_of_line = String::new();
        let mut from = 0;
        loop {
            self.waiter.check()?;
            text.take(PIECE_BYTES).read_until(b'\n', piece)?;
            let goes_on = !piece.ends_with(b"\n") && !text.fill_buf()?.is_empty();
            let line = piece.strip_suffix(b"\n").unwrap_or(piece);
            let line = line.strip_suffix(b"\r").unwrap_or(line);
            if let Some(hit) = self.find(line, from, goes_on) {
                if goes_on {
                    text.skip_until(b'\n')?;
                }
                return Ok(Line::Match(excerpt(line, hit)));
            }
            if from == 0 && self.context > 0 {
                start_of_line = excerpt(line, 0);
            }
            if !goes_on {
                return Ok(Line::Other(start_of_line));
            }
            piece.drain(..piece.len() - OVERLAP_BYTES);
            from = MARGIN_BYTES;
        }
    }

    /// About where in `line` the pattern matches, at or after `from`.
    fn find(&self, line: &[u8], from: usize, goes_on: bool) -> Option<usize> {
        let start = |line: &[u8]| {
            let earliest_end = self.regex.shortest_match_at(line, from)?;
            if goes_on && earliest_end + MARGIN_BYTES > line.len() {
                return None; // the next piece has these bytes too, and what follows them
            }
            self.regex.find_at(line, from).map(|hit| hit.start())
        };
        if self.has_accents && !line.is_ascii() {
            let composed: String = String::from_utf8_lossy(line).nfc().collect();
            return start(composed.as_bytes()).map(|at| at.min(line.len()));
        }
        start(line)
    }
}

/// Each has what would be shown of the line.
enum Line {
    Match(String),
    Other(String),
}

/// The line, or the part of a long one that is around `at`.
fn excerpt(line: &[u8], at: usize) -> String {
    if line.len() <= EXCERPT_BYTES {
        return cut_around(line, at);
    }
    // Secrets are hidden before the cut, since half of one would not be recognised.
    let from = at.saturating_sub(LONGEST_SECRET);
    let near = String::from_utf8_lossy(&line[from..line.len().min(at + LONGEST_SECRET)]);
    match redact_result(&near) {
        Cow::Borrowed(_) => cut_around(line, at),
        Cow::Owned(hidden) => {
            let before = String::from_utf8_lossy(&line[from..at]);
            cut_around(
                hidden.as_bytes(),
                redact_result(&before).len().min(hidden.len()),
            )
        }
    }
}

fn cut_around(line: &[u8], at: usize) -> String {
    let start = if line.len() > EXCERPT_BYTES {
        at.saturating_sub(EXCERPT_BYTES / 3)
    } else {
        0
    };
    let end = line.len().min(start + EXCERPT_BYTES);
    let dots = |cut| if cut { "…" } else { "" };
    let text = String::from_utf8_lossy(&line[start..end]);
    [
        dots(start > 0),
        text.trim_matches('\u{fffd}'),
        dots(end < line.len()),
    ]
    .concat()
}

struct Filter(Option<globset::GlobMatcher>);

impl Filter {
    fn new(glob: Option<&str>) -> Result<Self> {
        let build = |glob: &str| {
            GlobBuilder::new(glob.trim_start_matches("./"))
                .literal_separator(true)
                .build()
        };
        let glob = glob.map(build).transpose();
        let glob =
            glob.map_err(|error| anyhow!("bad glob ({}). Write it like *.rs", error.kind()))?;
        Ok(Self(glob.map(|glob| glob.compile_matcher())))
    }

    /// A glob may describe the name, or the path from the folder searched or from the workspace.
    fn accepts(&self, path: &Path, folder: &Path, workspace: &Workspace) -> bool {
        let bases = [path.parent().unwrap_or(folder), folder, workspace.root()];
        let mut forms = bases
            .into_iter()
            .filter_map(|base| path.strip_prefix(base).ok());
        self.0
            .as_ref()
            .is_none_or(|glob| forms.any(|form| glob.is_match(form)))
    }
}

/// Lines of output, up to a page of them.
#[derive(Default)]
struct Found {
    text: String,
    full: bool,
}

impl Found {
    fn add(&mut self, line: &str) {
        self.full = self.full || self.text.len() + line.len() >= PAGE_BYTES - MAX_NOTES_BYTES;
        if !self.full {
            self.text.extend([line, "\n"]);
        }
    }

    fn wants_more(&self, waiter: &Waiter) -> ControlFlow<()> {
        match self.full || waiter.check().is_err() {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        }
    }

    fn finish(self, when_empty: &str, advice: &str) -> String {
        match (self.text.lines().count(), self.full) {
            (0, _) => when_empty.to_owned(),
            (lines, true) => {
                format!(
                    "{}[The first {lines} shown; the rest are left out. {advice}]",
                    self.text
                )
            }
            _ => self.text,
        }
    }
}
