//! Takes a fix forward. Each stage is merged from its neighbour, which it resembles most. Then the
//! exercises and the lessons are brought into line.

use crate::{lessons, patches};
use anyhow::{Context, Result, bail, ensure};
use checkout::repo::{self, Repo, Stage};
use std::fs;
use std::process::Command;

/// Each stage has its own.
const NOT_CARRIED: [&str; 1] = ["demo.json"];

pub fn run(repo: &Repo, from: Option<&str>) -> Result<()> {
    let first = match from {
        Some(name) => repo.stage(name)?,
        None => {
            repo::git(&repo.root, &["rev-parse", "HEAD"])?;
            let changed = repo
                .stages
                .iter()
                .find(|it| changed_files(it).is_ok_and(|it| !it.is_empty()));
            changed.context("no stage has an uncommitted change to carry")?
        }
    };
    for pair in repo.stages[first.level - 1..].windows(2) {
        let from = &pair[0];
        let to = &pair[1];
        let mut conflicts = Vec::new();
        for file in changed_files(from)? {
            if !carry_file(from, to, &file)? {
                conflicts.push(format!("crates/{}/{file}", to.name));
            }
        }
        if !conflicts.is_empty() {
            let files = conflicts.join(", ");
            let next = &to.name;
            bail!(
                "conflict in {files}. Resolve it, then run `cargo course carry {next}`. Later stages are untouched."
            );
        }
    }
    patches::refit(repo)?;
    lessons::sync(repo, "").context("the stages and the patches are done, but not the lessons")?;
    repo::print("Carried. Now run the tests.");
    Ok(())
}

fn changed_files(stage: &Stage) -> Result<Vec<String>> {
    let changed = repo::git(
        &stage.folder,
        &[
            "diff",
            "HEAD",
            "--name-only",
            "--no-renames",
            "--relative",
            "-z",
        ],
    )?;
    let new = repo::git(
        &stage.folder,
        &["ls-files", "--others", "--exclude-standard", "-z"],
    )?;
    let names = String::from_utf8([changed, new].concat())?;
    Ok(names
        .split_terminator('\0')
        .filter(|name| !NOT_CARRIED.contains(name))
        .map(Into::into)
        .collect())
}

/// False at a conflict.
fn carry_file(from: &Stage, to: &Stage, file: &str) -> Result<bool> {
    let base = repo::committed(&from.folder, file);
    let source = from.folder.join(file);
    let target = to.folder.join(file);
    let theirs = fs::read(&source).ok();
    let ours = fs::read(&target).ok();
    for (path, text) in [(&source, &theirs), (&target, &ours)] {
        let marked = String::from_utf8_lossy(text.as_deref().unwrap_or_default())
            .lines()
            .any(|it| it.starts_with("<<<<<<< "));
        ensure!(
            !marked,
            "{} still has conflict markers; resolve them first",
            path.display()
        );
    }
    match (&theirs, &ours) {
        _ if theirs == ours => return Ok(true),
        (None, _) if ours == base => fs::remove_file(&target)?,
        (Some(text), _) if ours == base => repo::write(&target, text)?,
        (None, _) | (_, None) => return Ok(false), // deleted in one stage, changed in the other
        (Some(_), Some(_)) => {
            let ancestor = tempfile::NamedTempFile::new()?;
            fs::write(&ancestor, base.unwrap_or_default())?;
            let mut merge = Command::new("git");
            merge.args([
                "merge-file",
                "-L",
                &to.name,
                "-L",
                "before",
                "-L",
                &from.name,
            ]);
            if !merge
                .args([&target, ancestor.path(), &source])
                .status()?
                .success()
            {
                return Ok(false);
            }
        }
    }
    repo::print(&format!("{} → {}: {file}", from.name, to.name));
    Ok(true)
}
