//! Shows that each check can fail, for the reason that it should, and can pass.

use super::checks::Exercise;
use super::copy::{self, Verdict, judge_changed};
use anyhow::{Result, ensure};
use checkout::process;
use checkout::repo::{self, Repo};

pub fn run(repo: &Repo, exercises: &[Exercise]) -> Result<()> {
    let scratch = copy::scratch(repo)?;
    process::for_each(exercises, 1, |exercise| {
        let Exercise { id, fails_with, .. } = exercise;
        let start = judge_changed(repo, exercise, &scratch, |_| Ok(()))?;
        let as_meant = matches!(&start, Verdict::Failed(why) if why.contains(fails_with));
        ensure!(as_meant, "the start of {id} should fail with \"{fails_with}\", but it {start}");
        let patch = exercise.source(repo).join("solution.patch");
        let solution = judge_changed(repo, exercise, &scratch, |folder| {
            checkout::patch::apply(&patch, folder)
        })?;
        ensure!(matches!(solution, Verdict::Passed), "the solution of {id} {solution}");
        Ok(())
    })?;
    let proven = text::count(exercises.len(), "check");
    repo::print(&format!("{proven}: each fails on its start and passes on its solution."));
    Ok(())
}
