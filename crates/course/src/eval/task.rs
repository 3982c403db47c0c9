//! A task, and whether an outcome meets it. lessons/reference/evals.md describes the file.

use crate::repo;
use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};

const MAX_TASK_BYTES: u64 = 1024 * 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    #[serde(skip)]
    pub name: String,
    /// Groups are reported apart.
    #[serde(default)]
    pub group: String,
    pub prompt: Text,
    /// `None` leaves the agent its own.
    pub tools: Option<Vec<String>>,
    #[serde(default)]
    pub files: Files,
    expect: Expect,
    /// A right outcome, which proves that the checks can be passed.
    example: Option<Outcome>,
}

pub type Files = BTreeMap<InsidePath, String>;

/// What an agent left behind.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Outcome {
    pub answer: String,
    pub files: Files,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expect {
    #[serde(default)]
    answer: Check,
    /// These must exist. All others must be as they were.
    #[serde(default)]
    files: BTreeMap<InsidePath, Check>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Check {
    contains: Vec<Text>,
    lacks: Vec<Text>,
    /// Checks on the text under a Markdown heading.
    under: BTreeMap<String, Check>,
}

/// A kind of failure, and this case of it.
pub type Miss = (&'static str, String);

impl Task {
    pub fn load(path: &Path) -> Result<Self> {
        ensure!(path.metadata()?.len() <= MAX_TASK_BYTES, "it is over the limit of 1 MiB");
        let text = repo::read(path)?;
        let task: Self = toml::from_str(&text)?;
        let line = |of| text.lines().position(|it| it.contains(of)).unwrap_or(0) + 1;
        ensure!(
            !task.judge(&task.with_files(Outcome::default())).is_empty(),
            "line {}: an agent that does nothing would pass. Add a check on what it should do",
            line("[expect")
        );
        if let Some(example) = task.example.clone()
            && let Some((_, why)) = task.judge(&task.with_files(example)).first()
        {
            anyhow::bail!("line {}: the example fails the checks: {why}", line("[example"));
        }
        Ok(task)
    }

    fn with_files(&self, changes: Outcome) -> Outcome {
        Outcome { files: self.files.clone().into_iter().chain(changes.files).collect(), ..changes }
    }

    /// Everything that is wrong with `outcome`.
    pub fn judge(&self, outcome: &Outcome) -> Vec<Miss> {
        let mut misses = Vec::new();
        let mut note = |cause, whys: Vec<String>| {
            misses.extend(whys.into_iter().map(|why| (cause, why)));
        };
        for (path, check) in &self.expect.files {
            match outcome.files.get(path) {
                Some(text) => note("wrong file content", check.apply(&path.0, text)),
                None => note("file not written", vec![format!("{} does not exist", path.0)]),
            }
        }
        note("wrong answer", self.expect.answer.apply("the answer", &outcome.answer));
        let all: BTreeSet<_> = self.files.keys().chain(outcome.files.keys()).collect();
        let others = all.into_iter().filter(|path| !self.expect.files.contains_key(path));
        let changed = others.filter(|path| self.files.get(path) != outcome.files.get(path));
        note("changed something else", changed.map(|it| format!("{} changed", it.0)).collect());
        misses
    }
}

impl Check {
    fn apply(&self, what: &str, text: &str) -> Vec<String> {
        let found = |part: &&Text| mentions(text, &part.0);
        let missing = self.contains.iter().filter(|part| !found(part));
        let missing = missing.map(|part| format!("{what} lacks {:?}", part.0));
        let unwanted = self.lacks.iter().filter(found).map(|it| format!("{what} has {:?}", it.0));
        let sections = self.under.iter().flat_map(|(title, check)| match section(text, title) {
            Some(text) => check.apply(&format!("{what}, under {title:?},"), &text),
            None => vec![format!("{what} has no heading {title:?}")],
        });
        missing.chain(unwanted).chain(sections).collect()
    }
}

/// Case, spacing and thousands separators don't matter, and 42 is not found in 1425.
fn mentions(text: &str, part: &str) -> bool {
    static SEPARATOR: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\b,(\d{3})").expect("a valid pattern"));
    let plain = |text: &str| {
        let text = text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        SEPARATOR.replace_all(&text, "$1").into_owned()
    };
    let (text, part) = (plain(text), plain(part));
    let digit = |c: char| c.is_ascii_digit();
    let joined = |left: &str, right: &str| left.ends_with(digit) && right.starts_with(digit);
    text.match_indices(&part)
        .any(|(at, _)| !joined(&text[..at], &part) && !joined(&part, &text[at + part.len()..]))
}

fn section(text: &str, title: &str) -> Option<String> {
    let is_heading = |line: &str| line.trim_start().starts_with('#');
    let name = |line: &str| line.trim_matches(['#', ' ', '*', ':']).to_lowercase();
    let mut lines = text.lines();
    lines.find(|line| is_heading(line) && name(line) == name(title))?;
    Some(lines.take_while(|line| !is_heading(line)).collect::<Vec<_>>().join("\n"))
}

/// These two are checked as they are parsed, so that the error has a line.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Text(pub String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() { Err("this must not be blank") } else { Ok(Self(text)) }
    }
}

#[derive(Clone, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct InsidePath(pub String);

impl TryFrom<String> for InsidePath {
    type Error = &'static str;

    fn try_from(path: String) -> Result<Self, Self::Error> {
        let plain = Path::new(&path).components().all(|it| matches!(it, Component::Normal(_)));
        let inside = plain && !path.is_empty();
        inside.then_some(Self(path)).ok_or("give a path inside the workspace, like docs/a.txt")
    }
}

/// Reads the whole suite first, so that a mistake is found before any tokens are spent.
pub fn load_suite(folder: &Path) -> Result<Vec<Task>> {
    let paths = repo::files(folder).into_iter().filter(|name| name.ends_with(".toml"));
    let load = |name: String| {
        let path = folder.join(&name);
        let task = Task::load(&path).with_context(|| format!("in {}", path.display()))?;
        Ok(Task { name: name.trim_end_matches(".toml").replace('/', "-"), ..task })
    };
    paths.map(load).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suite(name: &str) -> Vec<Task> {
        let evals = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../lessons/evals");
        load_suite(&evals.join(name)).unwrap()
    }

    #[test]
    fn our_tasks_fail_when_idle_and_pass_when_right() {
        let tasks: Vec<Task> = ["basics", "weekly-report"].into_iter().flat_map(suite).collect();
        assert!(tasks.len() >= 30);
        for task in tasks {
            let mut right = task.with_files(task.example.clone().unwrap());
            assert_ne!(task.judge(&task.with_files(Outcome::default())), [], "{}", task.name);
            assert_eq!(task.judge(&right), [], "{}", task.name);
            right.files.insert(InsidePath("stray.txt".into()), String::new());
            assert_eq!(task.judge(&right)[0].0, "changed something else");
        }
    }

    #[test]
    fn a_pending_item_reported_as_done_fails() {
        for task in suite("weekly-report") {
            let mut report = task.example.clone().unwrap();
            let text = report.files.values_mut().next().unwrap();
            let pending = section(text, "Next").unwrap();
            *text = text.replace("## Done", &format!("## Done\n{pending}"));
            assert!(task.judge(&task.with_files(report))[0].1.contains("under \"Done\", has"));
        }
    }

    #[test]
    fn numbers_are_matched_whole() {
        assert!(mentions("It is 1,234,567.", "1234567") && mentions("共42个", "42"));
        assert!(!mentions("1425", "42") && !mentions("port = 80800", "port = 8080"));
    }
}
