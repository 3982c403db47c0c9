//! Runs programs that may hang, and many jobs that the user may interrupt.

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use process_wrap::std::CommandWrap;
use std::io::{Read, Seek};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

const MAX_OUTPUT_BYTES: u64 = 16 * 1024 * 1024;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

pub fn interrupted() -> bool {
    INTERRUPTED.load(SeqCst)
}

pub struct Ended {
    /// `None` if it was killed.
    pub code: Option<i32>,
    pub timed_out: bool,
    pub stdout: String,
    pub stderr: String,
}

/// Ends the program, and all that it started, at `limit` or at Ctrl-C.
pub fn run(mut command: Command, limit: Duration) -> Result<Ended> {
    _ = ctrlc::set_handler(|| INTERRUPTED.store(true, SeqCst)); // fails only if it is set already
    let stdout = tempfile::tempfile()?;
    let stderr = tempfile::tempfile()?;
    command
        .stdin(Stdio::null())
        .stdout(stdout.try_clone()?)
        .stderr(stderr.try_clone()?);
    let failure = format!("cannot run {}", command.get_program().display());
    let mut command = CommandWrap::from(command);
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let mut child = command.spawn().context(failure)?;
    let started = Instant::now();
    let mut status = None;
    while status.is_none() && started.elapsed() < limit && !interrupted() {
        std::thread::sleep(Duration::from_millis(10));
        status = child.try_wait()?;
    }
    if status.is_none() {
        _ = child.kill();
    }
    let text = |mut file: std::fs::File| -> Result<String> {
        let mut bytes = Vec::new();
        file.rewind()?;
        file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    };
    let code = status.and_then(|it| it.code());
    let timed_out = status.is_none() && !interrupted();
    Ok(Ended {
        code,
        timed_out,
        stdout: text(stdout)?,
        stderr: text(stderr)?,
    })
}

/// Does `work` on each item under a progress bar. An error or Ctrl-C keeps the rest from starting.
pub fn for_each<T: Sync>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<()> + Sync,
) -> Result<()> {
    let style = ProgressStyle::with_template("{bar:40} {pos}/{len}, {elapsed} so far")?;
    let bar = ProgressBar::new(items.len() as u64).with_style(style);
    bar.enable_steady_tick(Duration::from_secs(1));
    let next = AtomicUsize::new(0);
    let job = || {
        while let Some(item) = items
            .get(next.fetch_add(1, SeqCst))
            .filter(|_| !interrupted())
        {
            work(item).inspect_err(|_| next.store(items.len(), SeqCst))?;
            bar.inc(1);
        }
        Ok(())
    };
    let outcome: Result<()> = std::thread::scope(|scope| {
        let jobs: Vec<_> = (0..jobs).map(|_| scope.spawn(job)).collect();
        jobs.into_iter()
            .try_for_each(|job| job.join().expect("no job panics"))
    });
    bar.finish_and_clear();
    ensure!(!interrupted(), "interrupted; what had finished is kept");
    outcome
}
