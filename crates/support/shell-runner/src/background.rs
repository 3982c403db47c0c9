//! A command that runs on while the agent does other things. A thread of its own looks after it,
//! because the agent's thread may be blocked for hours at the terminal's prompt.

use crate::activity::Active;
use crate::command::{LAST_OUTPUT_WAIT, Started, start};
use crate::output::Output;
use crate::processes::Job;
use crate::shell::shell;
use anyhow::Result;
use secrets::search::ProgramRunning;
use std::fmt;
use std::path::Path;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use tokio::process::Command;
use tokio::sync::oneshot::error::TryRecvError;

const LOOK_EVERY: Duration = Duration::from_millis(20);

/// Why a command is no longer running.
#[derive(Clone)]
pub enum End {
    Exited(ExitStatus),
    /// By [`Background::stop`].
    Stopped,
    TimedOut,
    /// By its [`Guard`], for this reason.
    Halted(String),
}

/// Watches over a command on behalf of whoever has confined it. Both methods may block.
pub trait Guard: Send + Sync {
    /// A reason to end the command at once.
    fn objection(&self) -> Option<String>;

    /// `output`, as the model may see it.
    fn review(&self, output: String) -> String;
}

/// To drop this ends the command, and all that it has started. So does our own end, even by a kill.
pub struct Background(Arc<Shared>);

struct Shared {
    /// `None` once it has been ended.
    job: Mutex<Option<Job>>,
    output: Arc<Mutex<Output>>,
    /// Set when the last of the output is in.
    end: Mutex<Option<End>>,
    guard: Option<Arc<dyn Guard>>,
    started: Instant,
}

impl Background {
    /// With no `timeout`, it runs until it ends or is stopped.
    pub fn start(folder: &Path, command: &str, timeout: Option<Duration>) -> Result<Self> {
        secrets::search::hide_values_near_the_top(folder);
        Self::start_prepared(folder, shell(command)?, timeout, None, ())
    }

    /// The same for a `shell` that is ready to start, perhaps inside another program. `needs` is
    /// dropped when it has ended.
    pub fn start_prepared(
        folder: &Path,
        mut shell: Command,
        timeout: Option<Duration>,
        guard: Option<Arc<dyn Guard>>,
        needs: impl Send + 'static,
    ) -> Result<Self> {
        // Into a pipe, Python would print nothing until it had several kilobytes.
        shell.env("PYTHONUNBUFFERED", "1");
        let running = (ProgramRunning::begin(), Active::begin(folder));
        let Started {
            job,
            output,
            mut drained,
        } = start(folder, shell)?;
        let shared = Arc::new(Shared {
            job: Mutex::new(Some(job)),
            output,
            end: Mutex::new(None),
            guard,
            started: Instant::now(),
        });
        let background = Self(shared.clone());
        std::thread::Builder::new().spawn(move || {
            let end = shared.wait_for_the_end(timeout);
            lock(&shared.job).take();
            let ended = Instant::now();
            while drained.try_recv() == Err(TryRecvError::Empty)
                && ended.elapsed() < LAST_OUTPUT_WAIT
            {
                std::thread::sleep(Duration::from_millis(1));
            }
            drop((running, needs));
            *lock(&shared.end) = Some(end);
        })?;
        Ok(background)
    }

    /// `None` while it runs.
    pub fn end(&self) -> Option<End> {
        lock(&self.0.end).clone()
    }

    /// The time since it started.
    pub fn age(&self) -> Duration {
        self.0.started.elapsed()
    }

    /// Returns when it has ended, or after `patience`.
    pub async fn wait(&self, patience: Duration) {
        let started = Instant::now();
        while self.end().is_none() && started.elapsed() < patience {
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// Ends it now. [`Background::end`] says so a moment later.
    pub fn stop(&self) {
        lock(&self.0.job).take();
    }

    /// What it has printed since the last call. Of much output, that is the start and the end.
    pub async fn new_output(&self) -> Result<String> {
        let shared = self.0.clone();
        tasks::on_own_thread(move || {
            let has_ended = lock(&shared.end).is_some();
            let mut output = lock(&shared.output);
            let mut text = if has_ended {
                output.finish()
            } else {
                output.take_new()
            };
            drop(output);
            if let Some(guard) = &shared.guard {
                text = guard.review(text);
            }
            Ok(text::redaction::redact_result(&text).into_owned())
        })
        .await
    }
}

impl Shared {
    fn wait_for_the_end(&self, timeout: Option<Duration>) -> End {
        loop {
            match lock(&self.job).as_mut().map(Job::exit_status) {
                None => return End::Stopped,
                Some(Some(status)) => return End::Exited(status),
                Some(None) => {}
            }
            if timeout.is_some_and(|limit| self.started.elapsed() >= limit) {
                return End::TimedOut;
            }
            if let Some(reason) = self.guard.as_ref().and_then(|guard| guard.objection()) {
                return End::Halted(reason);
            }
            std::thread::sleep(LOOK_EVERY);
        }
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        self.stop();
    }
}

/// It completes a sentence that begins with the command.
impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            End::Exited(status) if status.success() => write!(f, "has ended ({status})"),
            End::Exited(status) => write!(f, "has failed ({status})"),
            End::Stopped => write!(f, "was stopped"),
            End::TimedOut => write!(f, "was stopped at its timeout"),
            End::Halted(reason) => write!(f, "was stopped, because {reason}"),
        }
    }
}

fn lock<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}
