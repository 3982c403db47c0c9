//! The process in which files are parsed.
//!
//! Anyone can send a file, and a parser may panic on it, loop for ever, or ask for all the memory. A
//! thread can't be stopped, but a process can. So the program starts a second copy of itself for each
//! file. That *worker* gets the file on stdin, and gives the result, or an error's text, on stdout.

use crate::{pixels, read};
use anyhow::{Context, Result, bail};
use parking_lot::Mutex;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};
use tasks::Waiter;

/// The first argument of a worker. The second is a document's extension, or `PICTURE`.
const ARGUMENT: &str = "--parse-one-file";
pub(crate) const PICTURE: &str = "picture";

const TIME_LIMIT: Duration = Duration::from_secs(60);
const MAX_MEMORY_MIB: usize = 512;
const CHECK_INTERVAL: Duration = Duration::from_millis(10);
const CRASHED: &str =
    "its parser crashed, so it is probably damaged. Ask the user to open it and save it again";

/// A worker's exit status when its output is an error's text.
const HAS_FAILED: u8 = 3;

/// A worker needs one of these locks, so that many chats at once can't use up the memory.
static PLACES: [Mutex<()>; 4] = [const { Mutex::new(()) }; 4];

/// Call this first in `main`. If this process is a worker, it does the work, and returns the status
/// to exit with.
pub fn serve_if_asked() -> Option<ExitCode> {
    let mut arguments = std::env::args_os().skip(1);
    arguments.next().filter(|first| first == ARGUMENT)?;
    let kind = arguments.next()?.into_string().ok()?;
    let (output, status) = match parse_within_limits(kind) {
        Ok(output) => (output, 0),
        Err(error) => (error.to_string().into_bytes(), HAS_FAILED),
    };
    let mut stdout = std::io::stdout();
    let written = stdout.write_all(&output).and_then(|()| stdout.flush());
    Some(written.map_or(ExitCode::FAILURE, |()| status.into()))
}

/// Parses on another thread, while this one watches. To return is to end the process, and with it
/// that thread.
fn parse_within_limits(kind: String) -> Result<Vec<u8>> {
    let (sender, receiver) = mpsc::channel();
    let parser = thread::Builder::new().stack_size(64 << 20);
    parser.spawn(move || sender.send(parse(&kind)))?;

    // The agent kills us at its own limit. This later one is for when the agent itself was killed.
    let deadline = Instant::now() + 2 * TIME_LIMIT;
    while Instant::now() < deadline {
        match receiver.recv_timeout(CHECK_INTERVAL) {
            Ok(result) => return result,
            Err(RecvTimeoutError::Disconnected) => break,
            Err(RecvTimeoutError::Timeout) => {}
        }
        if memory_stats::memory_stats().is_some_and(|used| used.physical_mem > MAX_MEMORY_MIB << 20)
        {
            bail!(
                "it needs more than {MAX_MEMORY_MIB} MiB of memory, which is the limit. Ask the user for a smaller part of it"
            );
        }
    }
    bail!(CRASHED)
}

fn parse(kind: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    if kind == PICTURE {
        return pixels::convert(&bytes);
    }
    Ok(read::read(kind, bytes)?.into_bytes())
}

/// Has a worker parse `bytes`. It blocks until that has ended, or nobody is waiting any more.
pub(crate) fn run(kind: &str, bytes: &[u8], waiter: &Waiter) -> Result<Vec<u8>> {
    let _place = loop {
        if let Some(place) = PLACES.iter().find_map(Mutex::try_lock) {
            break place;
        }
        waiter.check()?;
        thread::sleep(CHECK_INTERVAL);
    };
    let mut command = Command::new(own_program()?);
    // A parser has no use for our keys. Windows needs this one variable to start a program.
    command.args([ARGUMENT, kind]).env_clear();
    command.envs(std::env::var_os("SystemRoot").map(|folder| ("SystemRoot", folder)));
    supervise(command, bytes, TIME_LIMIT, waiter)
}

fn own_program() -> Result<PathBuf> {
    // This path works even after `cargo build` has replaced the program under a running gateway.
    if cfg!(target_os = "linux") {
        return Ok("/proc/self/exe".into());
    }
    Ok(std::env::current_exe()?)
}

pub(crate) fn supervise(
    mut command: Command,
    input: &[u8],
    limit: Duration,
    waiter: &Waiter,
) -> Result<Vec<u8>> {
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut worker = command.spawn().context("its parser could not be started")?;
    let pipes = worker.stdin.take().zip(worker.stdout.take());
    let (mut stdin, mut stdout) = pipes.context("its parser has no pipes")?;

    let deadline = Instant::now() + limit;
    let (sender, receiver) = mpsc::channel();
    let output = thread::scope(|scope| {
        // Both of these block. If either fails the worker has died, which its status will show.
        scope.spawn(move || {
            _ = stdin.write_all(input);
            drop(stdin);
            let mut output = Vec::new();
            _ = stdout.read_to_end(&mut output);
            _ = sender.send(output);
        });
        while Instant::now() < deadline && waiter.check().is_ok() {
            if let Ok(output) = receiver.recv_timeout(CHECK_INTERVAL) {
                return Some(output);
            }
        }
        _ = worker.kill();
        None
    });

    let status = worker.wait()?;
    match output {
        None => bail!(
            "it takes more than {} seconds to parse, which is the limit. Ask the user for a smaller part of it",
            limit.as_secs()
        ),
        Some(output) if status.success() => Ok(output),
        Some(output) if status.code() == Some(HAS_FAILED.into()) => {
            bail!(text::one_line(&String::from_utf8_lossy(&output), 500))
        }
        Some(_) => bail!(CRASHED),
    }
}
