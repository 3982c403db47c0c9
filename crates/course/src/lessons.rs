//! Fills in the generated parts of the lessons. Each stands between `<!-- KIND: ARGUMENTS -->` and
//! `<!-- end -->`; lessons/reference/contributing.md lists the kinds.

use crate::diff::files::{self, FileDiff};
use crate::diff::parts::{self, Part};
use crate::repo::{self, Repo};
use crate::{floors, links};
use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use std::cell::OnceCell;
use std::fs::File;
use std::path::PathBuf;
use testkit::Scene;

pub fn sync(repo: &Repo) -> Result<()> {
    for (page, text) in stale_pages(repo)? {
        repo::write(&repo.root.join(&page), text)?;
        repo::print(&format!("rewrote {page}"));
    }
    Ok(())
}

pub fn check(repo: &Repo) -> Result<()> {
    let mut problems = links::problems(repo, &pages(repo))?;
    problems.extend(floors::problems(repo)?);
    for (page, text) in stale_pages(repo)? {
        let old = repo::read(&repo.root.join(&page))?;
        let changes =
            similar::TextDiff::from_lines(&old, &text).unified_diff().context_radius(1).to_string();
        problems.push(format!("{page} is stale. If no fix is waiting for `cargo course carry`, run `cargo course sync`.\n{changes}"));
    }
    ensure!(problems.is_empty(), "{}", problems.join("\n"));
    repo::print("The lessons match the code, every link leads somewhere, and imports point down.");
    Ok(())
}

fn pages(repo: &Repo) -> Vec<String> {
    let under = |folder: &'static str| {
        repo::files(&repo.root.join(folder)).into_iter().map(move |it| format!("{folder}/{it}"))
    };
    let all = ["README.md".to_owned()].into_iter().chain(under("lessons")).chain(under("scripts"));
    all.filter(|page| page.ends_with(".md") && repo.root.join(page).exists()).collect()
}

/// Each page that is out of date, with what it should say.
fn stale_pages(repo: &Repo) -> Result<Vec<(String, String)>> {
    let generator = Generator { repo, binaries: OnceCell::new() };
    let mut stale = Vec::new();
    for page in pages(repo) {
        let old = repo::read(&repo.root.join(&page))?;
        let new = generator.fill(&old).with_context(|| format!("in {page}"))?;
        if new != old {
            stale.push((page, new));
        }
    }
    Ok(stale)
}

struct Generator<'a> {
    repo: &'a Repo,
    binaries: OnceCell<Vec<PathBuf>>,
}

impl Generator<'_> {
    fn fill(&self, page: &str) -> Result<String> {
        let opening = Regex::new(r"^<!-- (\w+): (.*) -->$")?;
        let (mut lines, mut filled) = (page.lines(), String::new());
        while let Some(line) = lines.next() {
            filled.extend([line, "\n"]);
            ensure!(
                line != "```rust",
                "Rust code must be an excerpt, so that it is known to compile"
            );
            if let Some(marker) = opening.captures(line) {
                let end = lines.find(|line| *line == "<!-- end -->" || opening.is_match(line));
                ensure!(end == Some("<!-- end -->"), "{line} has no <!-- end -->");
                filled += &self.generate(&marker[1], &marker[2]).context(line.to_owned())?;
                filled += "<!-- end -->\n";
            }
        }
        Ok(filled)
    }

    fn generate(&self, kind: &str, arguments: &str) -> Result<String> {
        let words = shlex::split(arguments).context("a quote is not closed")?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (kind, &words[..]) {
            ("excerpt", [stage, file, start]) => {
                let source = repo::read(&self.repo.stage(stage)?.folder.join("src").join(file))?;
                Ok(fenced("rust", &excerpt(&source, start)?))
            }
            ("diff", [from, to, file, part @ ..]) if part.len() <= 1 => {
                let (from, to) = (self.repo.stage(from)?, self.repo.stage(to)?);
                let files = match part.first() {
                    Some(name) => parts::named(parts::between(self.repo, from, to)?, name)?.files,
                    None => files::between(from, to),
                };
                let found = files.into_iter().find(|diff| diff.path == *file);
                Ok(fenced("diff", &found.context("that file does not change")?.hunks))
            }
            ("changes", [from, to]) => {
                let (from, to) = (self.repo.stage(from)?, self.repo.stage(to)?);
                let parts = parts::between(self.repo, from, to)?;
                parts::check(&parts)?;
                Ok(table(&parts, &files::between(from, to)))
            }
            ("run", [stage, args @ ..]) => self.transcript(stage, args),
            _ => bail!("unknown kind, or the wrong number of arguments"),
        }
    }

    /// The command as a learner types it, and what it really printed, in a copy of the lessons.
    fn transcript(&self, stage: &str, args: &[&str]) -> Result<String> {
        let stage = self.repo.stage(stage)?;
        if self.binaries.get().is_none() {
            _ = self.binaries.set(self.repo.build(&self.repo.stages, "dev")?);
        }
        let binary = self.binaries.get().context("no binaries")?[stage.level - 1].clone();
        let scene = Scene::new(&testkit::Stage { binary, level: stage.level }).without_provider();
        for folder in ["lessons", ".agents"] {
            repo::copy(&self.repo.root.join(folder), &scene.path(folder))?;
        }
        let log = File::create(scene.path("../log"))?;
        let mut command = scene.command(args);
        let status = command
            .stdin(std::process::Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .status()?;
        let output = testkit::steady(&scene.read("../log"));
        let went_wrong =
            !matches!(status.code(), Some(0 | 3)) || output.contains("differs from the recording");
        ensure!(!went_wrong, "the run went wrong ({status}):\n{output}");
        // The banner names folders of this machine, and the advice is the same in every demo.
        let shown = output.split_once("\n\n").map_or(&*output, |(_, rest)| rest);
        let shown = shown.split("To connect a real model").next().unwrap_or(shown).trim();
        let origin = output.lines().next().unwrap_or_default();
        let command =
            format!("cargo run -p {} -- {}", stage.name, shlex::try_join(args.iter().copied())?);
        Ok(fenced("sh", &command) + "\n" + &fenced("text", &format!("{origin}\n\n{shown}")))
    }
}

/// The item whose first line holds `start`, with its comments and attributes.
fn excerpt(source: &str, start: &str) -> Result<String> {
    let lines: Vec<&str> = source.lines().collect();
    let found: Vec<usize> = (0..lines.len()).filter(|at| lines[*at].contains(start)).collect();
    let [first] = found[..] else {
        bail!("`{start}` is on {} lines, and must be on one", found.len())
    };
    let indent = &lines[first][..lines[first].len() - lines[first].trim_start().len()];
    let closes = |line: &str| {
        line.strip_prefix(indent).is_some_and(|it| !it.starts_with(' ') && it.ends_with(['}', ';']))
    };
    let last = (first..lines.len()).find(|at| closes(lines[*at])).context("the item has no end")?;
    let is_preface = |line: &&&str| line.trim_start().starts_with(['/', '#']);
    let first = first - lines[..first].iter().rev().take_while(is_preface).count();
    Ok(lines[first..=last]
        .iter()
        .map(|line| format!("{}\n", line.strip_prefix(indent).unwrap_or(line)))
        .collect())
}

fn table(parts: &[Part], files: &[FileDiff]) -> String {
    let mut table = "| Part | What it is | New files | Added | Removed |\n".to_owned();
    table += "|---|---|---|--:|--:|\n";
    for Part { name, about, files, .. } in parts {
        let new = files.iter().filter(|file| file.is_new()).map(|file| format!("`{}`", file.path));
        let (new, (added, removed)) = (Vec::from_iter(new).join(", "), files::totals(files));
        table += &format!("| `{name}` | {about} | {new} | {added} | {removed} |\n");
    }
    // The counts miss a fix to a line that differs anyway; a hash (FNV-1a) of the lines does not.
    let changed = files
        .iter()
        .flat_map(|file| file.hunks.lines())
        .filter(|line| line.starts_with(['+', '-']));
    let hash = changed
        .flat_map(str::bytes)
        .fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    let (added, removed) = files::totals(files);
    table + &format!("| Total | | | {added} | {removed} |\n\n<!-- fingerprint {hash:08x} -->\n")
}

fn fenced(language: &str, text: &str) -> String {
    let fence = if text.contains("```") { "````" } else { "```" };
    format!("{fence}{language}\n{}\n{fence}\n", text.trim_end())
}
