//! What one stage adds to another.

use crate::repo::{self, Repo, Stage};
use anyhow::{Result, ensure};
use similar::{Algorithm, ChangeTag, TextDiff};
use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::process::{Command, Stdio};

#[derive(clap::Args)]
pub struct Args {
    /// e.g. v01
    from: String,
    /// e.g. v02
    to: String,
    /// Only the files whose paths start like one of these, e.g. memory/notes
    paths: Vec<String>,
    /// Only count the lines
    #[arg(long)]
    stat: bool,
}

pub struct FileDiff {
    /// Relative to `src`.
    pub path: String,
    pub is_new: bool,
    pub added: usize,
    pub removed: usize,
    pub hunks: String,
}

pub fn run(repo: &Repo, args: &Args) -> Result<()> {
    let mut files = between(repo.stage(&args.from)?, repo.stage(&args.to)?)?;
    if !args.paths.is_empty() {
        files.retain(|file| args.paths.iter().any(|path| file.path.starts_with(path)));
        ensure!(!files.is_empty(), "no such file changes; leave out the path to see those that do");
    }
    let title =
        |file: &FileDiff| format!("{}{}", file.path, if file.is_new { " (new)" } else { "" });
    if args.stat {
        let row = |name: &str, added, removed| {
            format!("{name:32} {:>6} {:>5}\n", format!("+{added}"), format!("-{removed}"))
        };
        let rows: String =
            files.iter().map(|file| row(&title(file), file.added, file.removed)).collect();
        let (added, removed) = totals(&files);
        repo::print(&(rows + &row("total", added, removed)));
    } else {
        page(
            &files
                .iter()
                .map(|file| format!("=== {}\n{}\n", title(file), file.hunks))
                .collect::<String>(),
        );
    }
    Ok(())
}

/// The source files that differ, in the order of the map that opens `main.rs`.
pub fn between(from: &Stage, to: &Stage) -> Result<Vec<FileDiff>> {
    let (from, to) = (from.folder.join("src"), to.folder.join("src"));
    let paths: BTreeSet<String> = repo::files(&from).into_iter().chain(repo::files(&to)).collect();
    let mut files = Vec::new();
    for path in paths.into_iter().filter(|path| !path.ends_with("tests.rs")) {
        let [old, new] =
            [&from, &to].map(|folder| repo::read(&folder.join(&path)).unwrap_or_default());
        if old != new {
            let diff = TextDiff::configure().algorithm(Algorithm::Patience).diff_lines(&old, &new);
            let count = |tag| diff.iter_all_changes().filter(|change| change.tag() == tag).count();
            let (added, removed) = (count(ChangeTag::Insert), count(ChangeTag::Delete));
            let hunks = diff.unified_diff().to_string();
            files.push(FileDiff { is_new: old.is_empty(), path, added, removed, hunks });
        }
    }
    // A folder's `mod.rs` comes first and maps the folder, as `main.rs` maps the crate.
    let place = |map: &str, name: &str| match name.trim_end_matches(".rs") {
        "main" | "mod" => 0,
        name => repo::read(&to.join(map))
            .ok()
            .and_then(|map| map.find(&format!("* `{name}`")))
            .unwrap_or(usize::MAX),
    };
    files.sort_by_cached_key(|file| match file.path.split_once('/') {
        Some((folder, name)) => {
            (place("main.rs", folder), place(&format!("{folder}/mod.rs"), name))
        }
        None => (place("main.rs", &file.path), 0),
    });
    Ok(files)
}

pub fn totals(files: &[FileDiff]) -> (usize, usize) {
    (files.iter().map(|file| file.added).sum(), files.iter().map(|file| file.removed).sum())
}

fn page(diff: &str) {
    if !std::io::stdout().is_terminal() {
        return repo::print(diff);
    }
    let colours = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let paint = |line: &str| match [('=', 1), ('+', 32), ('-', 31), ('@', 36)]
        .iter()
        .find(|it| line.starts_with(it.0))
    {
        Some((_, code)) if colours => format!("\x1b[{code}m{line}\x1b[0m\n"),
        _ => format!("{line}\n"),
    };
    let text: String = diff.lines().map(paint).collect();
    let pager = shlex::split(&std::env::var("PAGER").unwrap_or("less".into())).unwrap_or_default();
    let pager = pager.split_first().and_then(|(program, args)| {
        Command::new(program).args(args).env("LESS", "FRX").stdin(Stdio::piped()).spawn().ok()
    });
    let Some(mut pager) = pager else { return repo::print(&text) };
    _ = pager.stdin.take().map(|mut input| input.write_all(text.as_bytes()));
    _ = pager.wait();
}
