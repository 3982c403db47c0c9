//! Measures an agent: runs it on a suite of tasks and checks what it leaves behind.

use crate::attempt::Subject;
use crate::results::Results;
use crate::task::Task;
use anyhow::{Context, Result, bail, ensure};
use checkout::process;
use checkout::repo::{self, Repo};
use clap::builder::RangedU64ValueParser;
use startup::ProviderArgs;
use std::path::PathBuf;
use std::sync::Mutex;

#[derive(clap::Args)]
pub struct Args {
    /// A folder under lessons/evals, or the path of any folder of tasks
    suite: PathBuf,
    /// The stage to measure [default: the last]
    #[arg(long)]
    stage: Option<String>,
    /// Measure this program instead
    #[arg(long, value_name = "PATH", conflicts_with = "stage")]
    bin: Option<PathBuf>,
    /// Times to run each task
    #[arg(long, value_name = "N", default_value = "1", value_parser = RangedU64ValueParser::<usize>::from(1..=1000))]
    runs: usize,
    /// Runs at a time
    #[arg(long, value_name = "N", default_value = "1", value_parser = RangedU64ValueParser::<usize>::from(1..=256))]
    jobs: usize,
    /// Only the tasks whose name or group has this in it
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// Seconds for each run [default: 600, or 7200 for a task with hidden tests]
    #[arg(long, value_name = "N")]
    max_seconds: Option<u32>,
    /// A new folder for the results [default: results/SUITE-TIME]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    #[command(flatten)]
    provider: ProviderArgs,
    /// More flags for the agent
    #[arg(last = true, value_name = "FLAGS")]
    flags: Vec<String>,
}

pub fn run(repo: &Repo, args: &Args) -> Result<()> {
    let (suite, tasks) = choose_tasks(repo, args)?;
    let time = jiff::Timestamp::now().strftime("%Y%m%d-%H%M%S");
    let out = args
        .out
        .clone()
        .unwrap_or(repo.root.join(format!("results/{suite}-{time}")));
    ensure!(
        repo::files(&out).is_empty(),
        "{} is not empty: give another --out",
        out.display()
    );
    let subject = Subject {
        binary: binary(repo, args)?,
        flags: flags(args),
        seconds: args.max_seconds,
    };

    let planned: Vec<(&Task, usize)> = (1..=args.runs)
        .flat_map(|run| tasks.iter().map(move |task| (task, run)))
        .collect();
    let results = Mutex::new(Results::new(&suite, planned.len()));
    let ended = process::for_each(&planned, args.jobs, |(task, number)| {
        if let Some(attempt) = subject.attempt(task, *number, &out)? {
            let mut results = results.lock().expect("no job panics");
            results.add(attempt);
            results.save(&out)?; // each time, so that nothing finished is ever lost
        }
        Ok(())
    });

    let results = results.into_inner()?;
    if !results.attempts.is_empty() {
        viewer::write_report(&results.for_page(), &out.join("report.html"))?;
        repo::print(&results.describe());
        repo::print(&format!(
            "Traces, results.json and report.html are in {}",
            out.display()
        ));
    }
    ended?;
    ensure!(
        results.tally("").judged > 0,
        "the provider failed every run, so nothing was measured"
    );
    Ok(())
}

fn choose_tasks(repo: &Repo, args: &Args) -> Result<(String, Vec<Task>)> {
    let places = [
        repo.root.join("lessons/evals").join(&args.suite),
        args.suite.clone(),
    ];
    let Some(folder) = places.iter().find(|folder| folder.is_dir()) else {
        bail!(
            "there is no suite `{}`: name a folder under lessons/evals",
            args.suite.display()
        );
    };
    let mut tasks = crate::task::load_suite(folder)?;
    let only = args.only.as_deref().unwrap_or_default();
    tasks.retain(|task| task.name.contains(only) || task.group.contains(only));
    ensure!(
        !tasks.is_empty(),
        "no .toml task in {} fits; check --only",
        folder.display()
    );
    Ok((
        folder
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
        tasks,
    ))
}

fn binary(repo: &Repo, args: &Args) -> Result<PathBuf> {
    let stage = match (&args.bin, &args.stage) {
        (Some(path), _) => {
            return dunce::canonicalize(path).context(format!("bad --bin {}", path.display()));
        }
        (_, Some(name)) => repo.stage(name)?,
        _ => repo.stages.last().context("there are no stages")?,
    };
    if let Some(archive) = checkout::archive::root() {
        eprintln!(
            "This measures the prebuilt {}. To measure a change to its source, use `cargo course eval`.",
            stage.name
        );
        return Ok(repo::executable(&archive, &stage.name));
    }
    Ok(repo.build(std::slice::from_ref(stage), "dev")?.remove(0))
}

fn flags(args: &Args) -> Vec<String> {
    [args.provider.as_flags(), args.flags.clone()].concat()
}
