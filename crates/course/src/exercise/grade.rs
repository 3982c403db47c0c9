//! Many checks at a time: a class's work, or our own starts and solutions.

use super::checks::{EXERCISES, Exercise};
use super::copy::{self, Verdict};
use crate::process;
use crate::repo::{self, Repo};
use anyhow::{Context, Result, ensure};
use common::text::one_line;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

/// All that is taken from a learner. The manifest, `common` and the checks are ours.
const HANDED_IN: [&str; 2] = ["src", ".agents"];
const NOTHING: &str = "nothing handed in";

#[derive(clap::Args)]
pub struct Args {
    /// One for each learner: their work folder, or their whole checkout
    #[arg(value_name = "DIR", required = true)]
    folders: Vec<PathBuf>,
    /// Where the grades go
    #[arg(long, value_name = "FILE", default_value = "results/grades.csv")]
    csv: PathBuf,
}

pub fn run(repo: &Repo, args: &Args) -> Result<()> {
    let (mut jobs, mut rows) = (Vec::new(), Vec::new());
    for folder in &args.folders {
        let (learner, before) = (folder.display().to_string(), jobs.len());
        for exercise in EXERCISES {
            let places = [folder.join("work").join(exercise.id), folder.join(exercise.id)];
            jobs.extend(
                places.into_iter().find(|it| it.is_dir()).map(|it| (learner.clone(), exercise, it)),
            );
        }
        ensure!(folder.exists(), "there is no folder {learner}");
        if jobs.len() == before {
            rows.push([learner, String::new(), NOTHING.into(), String::new()]);
        }
    }
    save(&args.csv, &rows)?; // fails now rather than after an hour
    eprintln!("Grading builds and runs the learners' code with your permissions.");
    let rows = Mutex::new(rows);
    let ended = process::for_each(&jobs, 1, |(learner, exercise, folder)| {
        let verdict = judge(repo, exercise, |ours| take_work(folder, ours))?;
        let (result, why) = verdict.parts();
        let mut rows = rows.lock().expect("no job panics");
        rows.push([learner.clone(), exercise.id.into(), result.into(), one_line(why, 400)]);
        save(&args.csv, &rows)
    });

    let rows = rows.into_inner()?;
    let mut table = Vec::new();
    for rows in rows.chunk_by(|a, b| a[0] == b[0]) {
        let passed = rows.iter().filter(|row| row[2] == "passed").count();
        table.push(vec![rows[0][0].clone(), format!("{passed} of {} passed", EXERCISES.len())]);
        table.extend(rows.iter().map(|row| vec![String::new(), row[1].clone(), row[2].clone()]));
    }
    repo::print(&format!("{}\nThe reasons are in {}", repo::table(table), args.csv.display()));
    ended
}

fn take_work(theirs: &Path, ours: &Path) -> Result<()> {
    std::fs::remove_dir_all(ours.join("src"))?;
    HANDED_IN.iter().try_for_each(|part| repo::copy(&theirs.join(part), &ours.join(part)))
}

/// Judges a fresh start after `change`. Its files are all new, so Cargo can't take it for the last.
fn judge(
    repo: &Repo,
    exercise: &Exercise,
    change: impl Fn(&Path) -> Result<()>,
) -> Result<Verdict> {
    let (folder, name) = (copy::scratch(repo)?, format!("graded-{}", exercise.stage()));
    copy::create(repo, exercise, folder.path(), &name)?;
    match change(folder.path()) {
        Ok(()) => copy::judge(repo, exercise, folder.path(), &name),
        Err(error) => Ok(Verdict::NotCompiled(format!("{error:#}"))),
    }
}

fn save(path: &Path, rows: &[[String; 4]]) -> Result<()> {
    // Without the BOM, Excel garbles Chinese names.
    let mut csv = csv::Writer::from_writer(Vec::from("\u{feff}"));
    csv.write_record(["learner", "exercise", "result", "reason"])?;
    rows.iter().try_for_each(|row| csv.write_record(row.iter().map(|cell| as_text(cell))))?;
    repo::write(path, csv.into_inner().ok().context("cannot write the CSV")?)
}

/// A spreadsheet runs a cell that starts like a formula, and some split cells at `;` too.
fn as_text(cell: &str) -> String {
    let cell = cell.replace(char::is_control, " ").replace(';', ",");
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_formula { format!("'{cell}") } else { cell }
}

pub fn prove(repo: &Repo, exercises: &[Exercise]) -> Result<()> {
    process::for_each(exercises, 1, |exercise| {
        let Exercise { id, fails_with, .. } = exercise;
        let start = judge(repo, exercise, |_| Ok(()))?;
        let as_meant = matches!(&start, Verdict::Failed(why) if why.contains(fails_with));
        ensure!(as_meant, "the start of {id} should fail with \"{fails_with}\", but it {start}");
        let patch = exercise.source(repo).join("solution.patch");
        let solution = judge(repo, exercise, |folder| copy::apply(&patch, folder))?;
        ensure!(matches!(solution, Verdict::Passed), "the solution of {id} {solution}");
        Ok(())
    })?;
    let proven = common::text::count(exercises.len(), "check");
    repo::print(&format!("{proven}: each fails on its start and passes on its solution."));
    Ok(())
}
