//! One run of one task, in a workspace and a home of its own.

use super::results::Attempt;
use super::task::{InsidePath, Outcome, Task};
use crate::{page, process, repo};
use anyhow::{Result, bail};
use common::llm::trace::{self, Record};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

/// How long past its own limit an agent is given before it counts as hung.
const GRACE: Duration = Duration::from_secs(15);

/// The agent that is being measured.
pub struct Subject {
    pub binary: PathBuf,
    pub flags: Vec<String>,
    pub seconds: u32,
}

impl Subject {
    /// `None` if the user interrupted it.
    pub fn attempt(&self, task: &Task, number: usize, out: &Path) -> Result<Option<Attempt>> {
        let scratch = tempfile::tempdir()?;
        let (work, home) = (scratch.path().join("work"), scratch.path().join("home"));
        [&work, &home, out].iter().try_for_each(std::fs::create_dir_all)?;
        for (path, text) in &task.files {
            repo::write(&work.join(&path.0), text)?;
        }
        // The user's settings come along, but not their notes, sessions or skills.
        _ = std::fs::copy(common::run::agent_home()?.join(".env"), home.join(".env"));
        let name = format!("{}-{number}", task.name);
        let trace = out.join(format!("{name}.jsonl"));

        let mut agent = Command::new(&self.binary);
        agent.envs(["AGENT_HOME", "HOME", "USERPROFILE"].map(|variable| (variable, &home)));
        agent.args(&self.flags).arg("--workspace").arg(&work).arg("--trace").arg(&trace);
        if let Some(tools) = task.tools.as_ref().map(|tools| tools.join(",")) {
            agent.args(["--tools", &tools]);
        }
        agent.args(["--yes", "--max-seconds", &self.seconds.to_string(), "--", &task.prompt.0]);
        let started = Instant::now();
        let run = process::run(agent, Duration::from_secs(self.seconds.into()) + GRACE)?;
        let seconds = started.elapsed().as_secs_f64();
        match run.code {
            _ if process::interrupted() => return Ok(None),
            Some(2) => bail!("the agent would not start on {}:\n{}", task.name, run.stderr.trim()),
            _ => {}
        }

        let (task_name, group) = (task.name.clone(), task.group.clone());
        let mut attempt = Attempt { task: task_name, group, seconds, ..Attempt::default() };
        let mut records = Vec::new();
        if let Ok(read) = trace::read(&trace) {
            (attempt.agent, attempt.model, records) = (read.0.agent, read.0.model, read.1);
            page::write_trace(&trace)?;
            attempt.page = Some(format!("{name}.html"));
        }
        for record in &records {
            if let Record::Reply { usage, .. } = record {
                attempt.steps += 1;
                attempt.tokens = attempt.tokens.saturating_add(usage.total());
            }
        }
        let misses = task.judge(&Outcome { answer: run.stdout.clone(), files: files_in(&work) });
        let (cause, why) = cause(&run, &records, misses.first().map(|miss| miss.0)).unzip();
        attempt.cause = cause;
        attempt.details =
            why.flatten().into_iter().chain(misses.into_iter().map(|it| it.1)).collect();
        Ok(Some(attempt))
    }
}

/// Unlike `repo::files` this leaves nothing out, and a file that was only re-encoded has changed.
fn files_in(work: &Path) -> super::task::Files {
    let entries = ignore::WalkBuilder::new(work).standard_filters(false).build().flatten();
    let file = |entry: ignore::DirEntry| {
        let bytes = entry.file_type()?.is_file().then(|| std::fs::read(entry.path()).ok())??;
        let path = entry.path().strip_prefix(work).ok()?.to_string_lossy().replace('\\', "/");
        Some((InsidePath(path), String::from_utf8_lossy(&bytes).into_owned()))
    };
    entries.filter_map(file).collect()
}

/// The earliest thing that went wrong, which is the one to fix, and what the agent said of it.
fn cause(
    run: &process::Ended,
    records: &[Record],
    miss: Option<&str>,
) -> Option<(String, Option<String>)> {
    let failed_tool = records.iter().find_map(|record| match record {
        Record::Tool { ok: false, result, .. } => Some(common::text::one_line(result, 200)),
        _ => None,
    });
    let used_tools = records.iter().any(|record| matches!(record, Record::Tool { .. }));
    let (cause, why) = match (run.code, records) {
        _ if run.timed_out => ("hung", None),
        (Some(0), _) => match miss? {
            _ if !used_tools => ("used no tool", None),
            _ if failed_tool.is_some() => ("a call failed", failed_tool),
            miss => (miss, None),
        },
        (_, [.., Record::Error { error, .. }, Record::Stop { .. }]) => match error {
            common::llm::Error::Overflow(why) => ("overflowed the window", Some(why.clone())),
            _ => (super::results::PROVIDER, Some(error.to_string())),
        },
        (_, [.., Record::Stop { reason, message }]) => {
            return Some((format!("stopped: {reason}"), Some(message.clone())));
        }
        _ => ("crashed", run.stderr.lines().last().map(Into::into)),
    };
    Some((cause.to_owned(), why))
}
