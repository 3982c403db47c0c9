//! Shows that each check can fail, for the reason that it should, and can pass.

use super::checks::{self, Exercise};
use super::copy::{self, judge_changed};
use super::program::Program;
use super::verdict::Verdict;
use anyhow::{Result, ensure};
use checkout::repo::{self, Repo};
use checkout::{Phrases, process};
use std::path::Path;
use tempfile::TempDir;

/// Cargo builds one at a time, but a check mostly waits, and the next build can use that time.
const JOBS: usize = 3;

pub fn run(repo: &Repo, exercises: &[Exercise]) -> Result<()> {
    // A stage's exercises share a folder and a binary, so that each build can use the last.
    let mut stages = Vec::from_iter(exercises.chunk_by(|one, next| one.stage() == next.stage()));
    stages.reverse(); // the slowest first
    let agents = stages
        .iter()
        .map(|exercises| repo.agent(exercises[0].stage()));
    repo.build(&agents.collect::<Result<Vec<_>>>()?, "dev")?;
    process::for_each(&stages, JOBS, |exercises| {
        let scratch = copy::scratch(repo)?;
        exercises
            .iter()
            .try_for_each(|exercise| prove(repo, exercise, &scratch))
    })?;
    let proven = text::count(exercises.len(), "check");
    repo::print(&format!(
        "{proven}: each fails on its start and passes on its solution."
    ));
    Ok(())
}

fn prove(repo: &Repo, exercise: &Exercise, scratch: &TempDir) -> Result<()> {
    let Exercise { id, fails_with, .. } = exercise;
    let start = judge_the_start(repo, exercise, scratch)?;
    let as_meant = matches!(&start, Verdict::Failed(why) if why.contains(fails_with));
    ensure!(
        as_meant,
        "the start of {id} should fail with \"{fails_with}\", but it {start}"
    );
    let patch = exercise.source(repo).join("solution.patch");
    let solve = |folder: &Path| checkout::patch::apply(&patch, folder);
    let solution = judge_changed(repo, exercise, scratch, solve)?;
    ensure!(
        matches!(solution, Verdict::Passed),
        "the solution of {id} {solution}"
    );
    Ok(())
}

/// A start with no planted bug is the stage itself, so it needs no build of its own.
fn judge_the_start(repo: &Repo, exercise: &Exercise, scratch: &TempDir) -> Result<Verdict> {
    let stage = repo.agent(exercise.stage())?;
    if stage.level == 0 || exercise.source(repo).join("start.patch").exists() {
        return judge_changed(repo, exercise, scratch, |_| Ok(()));
    }
    let binary = repo::executable(&repo.target().join("debug"), &stage.name);
    let program = Program {
        binary,
        args: Vec::new(),
    };
    Ok(checks::run(
        exercise,
        &program,
        &stage.folder,
        &Phrases::default(),
    ))
}
