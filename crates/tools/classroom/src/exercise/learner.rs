//! The commands of someone who is doing the exercises, in their language.

use super::checks::{self, EXERCISES, Exercise};
use super::copy::{self};
use super::program::Program;
use super::verdict::Verdict;
use anyhow::{Context, Result, bail, ensure};
use checkout::repo::{self, Repo};
use checkout::{Language, Phrases};
use std::path::PathBuf;

/// In a learner's copy: there while the last check passed, and how many hints were given.
const PASSED: &str = ".passed";
const HINTS: &str = ".hints";

pub struct Learner<'a> {
    repo: &'a Repo,
    language: Language,
    pub phrases: Phrases,
}

impl<'a> Learner<'a> {
    pub fn new(repo: &'a Repo, language: Language) -> Result<Self> {
        Ok(Self {
            repo,
            language,
            phrases: Phrases::load(repo, language, &["checks", "exercise"])?,
        })
    }

    pub fn list(&self) -> Result<()> {
        let mut rows = Vec::new();
        let mut passed = 0;
        for exercise in EXERCISES {
            let task = self.text(exercise, "README.md")?;
            let work = self.work(exercise);
            let mut progress = String::new();
            if work.join(PASSED).exists() {
                progress = self.translate("passed");
                passed += 1;
            } else if work.is_dir() {
                progress = self.translate("started");
            }
            let kind_and_time = task.lines().nth(2).unwrap_or_default();
            let row = [exercise.number(), exercise.name(), kind_and_time, &progress];
            rows.push(row.map(Into::into).to_vec());
        }
        let total = self.translate(&format!("{passed} of {} passed", EXERCISES.len()));
        repo::print(&format!("{}\n{total}", repo::table(rows)));
        Ok(())
    }

    pub fn start(&self, exercise: &Exercise) -> Result<()> {
        let id = exercise.id;
        let number = exercise.number();
        let work = self.work(exercise);
        if work.exists() {
            bail!(self.translate(&format!(
                "work/{id} is already there, and was left alone. To start again: cargo course \
                 exercise reset {number}"
            )));
        }
        let task = self.text(exercise, "README.md")?;
        let draft = copy::scratch(self.repo)?; // so that a failure leaves no half of a copy
        copy::create(self.repo, exercise, draft.path(), exercise.name())?;
        repo::write(&draft.path().join("README.md"), &task)?;
        std::fs::rename(draft.path(), work)?;
        let next = self.translate(&format!(
            "Your copy is in work/{id}. When ready: cargo course exercise check {number}"
        ));
        repo::print(&format!("{task}\n{next}"));
        Ok(())
    }

    /// Checks the learner's copy, or else what `command` runs.
    pub fn check(&self, exercise: &Exercise, command: Option<&str>) -> Result<()> {
        let work = self.work(exercise);
        let number = exercise.number();
        let program = command.map(Program::find).transpose()?;
        _ = std::fs::remove_file(work.join(PASSED));
        let verdict = if let Some(program) = program {
            checks::run(exercise, &program, &work, &self.phrases)
        } else {
            self.started(exercise)?;
            eprintln!(
                "{}",
                self.translate(&format!("Building work/{}…", exercise.id))
            );
            copy::judge(self.repo, exercise, &work, exercise.name(), &self.phrases)?
        };
        if !matches!(verdict, Verdict::Passed) {
            let (result, why) = verdict.parts();
            let hint = self.translate(&format!("For a hint: cargo course exercise hint {number}"));
            bail!(
                "{number} {}\n\n{}\n\n{hint}",
                self.translate(result),
                why.trim_end()
            );
        }
        if work.is_dir() {
            repo::write(&work.join(PASSED), "")?;
        }
        repo::print(&self.translate(&format!(
            "{number} passed. To compare: cargo course exercise solution {number}"
        )));
        Ok(())
    }

    pub fn hint(&self, exercise: &Exercise) -> Result<()> {
        let counter = self.started(exercise)?.join(HINTS);
        let text = self.text(exercise, "hints.md")?;
        let hints: Vec<&str> = text.trim().split("\n\n").collect();
        let given: usize = repo::read(&counter)
            .ok()
            .and_then(|it| it.parse().ok())
            .unwrap_or(0);
        let shown = given.saturating_add(1).min(hints.len());
        repo::write(&counter, shown.to_string())?;
        let count = self.translate(&format!("({shown} of {} hints)", hints.len()));
        repo::print(&format!("{}\n\n{count}", hints[..shown].join("\n\n")));
        Ok(())
    }

    pub fn solution(&self, exercise: &Exercise) -> Result<()> {
        self.text(exercise, "solution.patch")
            .map(|patch| repo::print(&patch))
    }

    pub fn reset(&self, exercise: &Exercise) -> Result<()> {
        let work = self.started(exercise)?;
        let mut names =
            (1..).map(|count| work.with_file_name(format!("{}.old{count}", exercise.id)));
        let kept = names.find(|name| !name.exists()).context("no free name")?;
        std::fs::rename(work, &kept)?;
        repo::print(&(self.translate(&format!("Your old copy is now {}", kept.display())) + "\n "));
        self.start(exercise)
    }

    fn work(&self, exercise: &Exercise) -> PathBuf {
        self.repo.root.join("work").join(exercise.id)
    }

    fn started(&self, exercise: &Exercise) -> Result<PathBuf> {
        let work = self.work(exercise);
        let number = exercise.number();
        ensure!(
            work.is_dir(),
            self.translate(&format!(
                "start it first: cargo course exercise start {number}"
            ))
        );
        Ok(work)
    }

    fn text(&self, exercise: &Exercise, file: &str) -> Result<String> {
        exercise.text(self.repo, self.language, file)
    }

    fn translate(&self, english: &str) -> String {
        self.phrases.translate(english)
    }
}
