//! Runs a command with no terminal, no secrets and a time limit.

use crate::output::Output;
use crate::processes::Job;
use crate::shell::shell;
use anyhow::{Context, Result, bail};
use secrets::variables::is_secret;
use std::io::Read;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tokio::process::Command;
use tokio::sync::oneshot;

/// How long to wait for the last output, should something that escaped still hold the pipe.
pub(crate) const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(250);
const SHOW_EVERY: Duration = Duration::from_millis(100);
/// The result of a command that has printed nothing.
pub const NO_OUTPUT: &str = "[no output]";

/// The command's output, both streams in order. A failure is an error that holds the output.
/// Whatever the command started ends with it, also when this future is dropped.
///
/// `show` gets the end of the output so far: now and then, and when it is complete.
pub async fn run(
    folder: &Path,
    command: &str,
    timeout: Duration,
    show: impl Fn(&str),
) -> Result<String> {
    secrets::search::hide_values_near_the_top(folder);
    run_prepared(folder, shell(command)?, timeout, show).await
}

/// The same for a `shell` that is ready to start, perhaps inside another program.
pub async fn run_prepared(
    folder: &Path,
    shell: Command,
    timeout: Duration,
    show: impl Fn(&str),
) -> Result<String> {
    let _running = secrets::search::ProgramRunning::begin();
    let Started {
        mut job,
        output: shared,
        drained,
    } = start(folder, shell)?;
    let output = || shared.lock().unwrap_or_else(PoisonError::into_inner);

    let showing_on_drop = OnDrop(Some(|| show(&output().latest())));
    let showing = async {
        loop {
            tokio::time::sleep(SHOW_EVERY).await;
            let latest = output().latest();
            show(&latest);
        }
    };
    let status = tokio::select! {
        status = tokio::time::timeout(timeout, job.wait()) => status,
        never = showing => never,
    };
    showing_on_drop.cancel();
    drop(job);
    _ = tokio::time::timeout(LAST_OUTPUT_WAIT, drained).await;
    let text = text::redaction::redact_result(&output().finish()).into_owned();
    show(&text);
    let text = if text.is_empty() {
        NO_OUTPUT.to_owned()
    } else {
        text
    };
    let Ok(status) = status else {
        let seconds = timeout.as_secs();
        bail!(
            "timed out after {seconds} s and was stopped. Raise `timeout` if it needs longer.\n{text}"
        );
    };
    match status? {
        status if status.success() => Ok(text),
        status => bail!("the command failed ({status}).\n{text}"),
    }
}

/// A command that runs, while a thread collects what it prints.
pub(crate) struct Started {
    pub job: Job,
    pub output: Arc<Mutex<Output>>,
    /// Gets its value once the output has ended. To drop it ends the thread.
    pub drained: oneshot::Receiver<()>,
}

pub(crate) fn start(folder: &Path, mut shell: Command) -> Result<Started> {
    let (mut pipe, writer) = std::io::pipe()?;
    shell
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    remove_secrets(&mut shell);
    shell.envs([
        ("TERM", "dumb"),
        ("PAGER", "cat"),
        ("GIT_TERMINAL_PROMPT", "0"),
    ]);
    let mut job = Job::spawn(shell).context("cannot start the command")?;
    job.end_if_we_are_killed()?;

    let output = Arc::new(Mutex::new(Output::default()));
    let kept = output.clone();
    let (finished, drained) = oneshot::channel();
    std::thread::spawn(move || {
        let mut block = vec![0; 64 * 1024];
        while let (Ok(length @ 1..), false) = (pipe.read(&mut block), finished.is_closed()) {
            kept.lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(&block[..length]);
        }
        finished.send(())
    });
    Ok(Started {
        job,
        output,
        drained,
    })
}

/// Keeps from `program` those of our variables that hold secrets.
pub fn remove_secrets(program: &mut Command) {
    for (name, value) in std::env::vars_os() {
        if is_secret(&name.to_string_lossy(), &value.to_string_lossy()) {
            program.env_remove(name);
        }
    }
}

/// A command that is stopped from outside is dropped. This gives it a last chance to show its output.
struct OnDrop<F: FnOnce()>(Option<F>);

impl<F: FnOnce()> OnDrop<F> {
    fn cancel(mut self) {
        self.0 = None;
    }
}

impl<F: FnOnce()> Drop for OnDrop<F> {
    fn drop(&mut self) {
        if let Some(last_act) = self.0.take() {
            last_act();
        }
    }
}
