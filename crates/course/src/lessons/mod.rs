//! Fills in the generated parts of the lessons. Each stands between `<!-- KIND: ARGUMENTS -->` and
//! `<!-- end -->`; lessons/reference/contributing.md lists the kinds.

mod attempts;
mod excerpt;
mod runs;

use crate::diff::files::{self, FileDiff};
use crate::diff::parts::{self, Part};
use crate::repo::{self, Repo};
use crate::{floors, links};
use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use runs::Runs;

/// Rewrites the pages whose paths have `part` in them.
pub fn sync(repo: &Repo, part: &str) -> Result<()> {
    let chosen = Vec::from_iter(pages(repo).into_iter().filter(|page| page.contains(part)));
    ensure!(!chosen.is_empty(), "no page has `{part}` in its path; give one such as 03-memory");
    for (page, text) in stale_pages(repo, chosen)? {
        repo::write(&repo.root.join(&page), text)?;
        repo::print(&format!("rewrote {page}"));
    }
    Ok(())
}

pub fn check(repo: &Repo) -> Result<()> {
    let mut problems = links::problems(repo, &pages(repo))?;
    problems.extend(floors::problems(repo)?);
    for (page, text) in stale_pages(repo, pages(repo))? {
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
fn stale_pages(repo: &Repo, pages: Vec<String>) -> Result<Vec<(String, String)>> {
    let generator = Generator { repo, runs: Runs::new(repo) };
    let mut stale = Vec::new();
    for page in pages {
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
    runs: Runs<'a>,
}

impl Generator<'_> {
    fn fill(&self, page: &str) -> Result<String> {
        let opening = Regex::new(r"^<!-- (\w+): (.*) -->$")?;
        let (mut lines, mut filled) = (page.lines(), String::new());
        while let Some(line) = lines.next() {
            filled.extend([line, "\n"]);
            ensure!(
                line != "```rust" && line != "```python",
                "Rust and Python must come from a file, so that they are known to work"
            );
            if let Some(marker) = opening.captures(line) {
                let end = lines.find(|line| *line == "<!-- end -->" || opening.is_match(line));
                ensure!(end == Some("<!-- end -->"), "{line} has no <!-- end -->");
                let generated = self.generate(&marker[1], &marker[2], &filled);
                filled += &generated.context(line.to_owned())?;
                filled += "<!-- end -->\n";
            }
        }
        Ok(filled)
    }

    /// `above` is the page so far.
    fn generate(&self, kind: &str, arguments: &str, above: &str) -> Result<String> {
        let words = shlex::split(arguments).context("a quote is not closed")?;
        let words: Vec<&str> = words.iter().map(String::as_str).collect();
        match (kind, &words[..]) {
            ("excerpt", [stage, file, start]) => {
                Ok(fenced("rust", &excerpt::item(&self.source(stage, file)?, start)?))
            }
            ("excerpt", [stage, file, start, end]) => {
                Ok(fenced("rust", &excerpt::lines(&self.source(stage, file)?, start, end)?))
            }
            ("file", [language @ ("text" | "markdown"), path]) => {
                // A prompt has a paragraph on each line, which a reader would have to scroll along.
                let text = repo::read(&self.repo.root.join(path))?;
                let rows = Regex::new(r"(?m)(.{1,100})(?: |$)\n?")?.replace_all(&text, "$1\n");
                Ok(fenced(language, &rows))
            }
            ("file", [language, path]) => {
                Ok(fenced(language, &repo::read(&self.repo.root.join(path))?))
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
            ("run", [stage, args @ ..]) => self.runs.transcript(stage, args),
            ("shell", ["above"]) => Ok(fenced("text", &self.runs.shell(script(above)?)?)),
            ("output", _) => {
                Ok(fenced("text", &self.runs.practise(script(above)?, &words)?.output))
            }
            ("server", _) => {
                Ok(fenced("text", &self.runs.practise(script(above)?, &words)?.server))
            }
            ("attempts", [stage]) => Ok(attempts::table(&self.runs.stage(stage)?)),
            ("pair", [name]) => self.runs.pair(name),
            _ => bail!("unknown kind, or the wrong number of arguments"),
        }
    }

    fn source(&self, stage: &str, file: &str) -> Result<String> {
        let folder = match stage {
            "channels" | "common" => self.repo.root.join("crates").join(stage),
            _ => self.repo.agent(stage)?.folder,
        };
        repo::read(&folder.join("src").join(file))
    }
}

/// The last shell block in `text`.
fn script(text: &str) -> Result<&str> {
    let (_, block) = text.rsplit_once("```sh\n").context("there is no sh block above it")?;
    Ok(block.split("\n```").next().unwrap_or_default())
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
