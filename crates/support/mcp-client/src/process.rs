//! A server that is a program of ours: messages on its stdin and stdout, and a log on its stderr.

use crate::entry::Program;
use crate::failure::{Closed, TOO_LARGE};
use crate::hiding::{hide_if_secret, hide_in_arguments};
use crate::limits::{MAX_MESSAGE_BYTES, is_too_large};
use crate::threads::lock;
use crate::variables::inherited;
use anyhow::{Context, Error, Result, anyhow, ensure};
use futures_util::{StreamExt, future::ready};
use rmcp::service::RoleClient;
use rmcp::transport::{Transport, async_rw::AsyncRwTransport};
use shell_runner::output::Output;
use shell_runner::processes::Job;
use std::cell::RefCell;
use std::ffi::OsString;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use text::{decode, one_line, size};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{ChildStderr, ChildStdout, Command};
use tokio::task::JoinHandle;
use tokio_util::bytes::Bytes;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};
use tokio_util::io::StreamReader;

/// How many lines that are no messages may come in a row.
const MAX_NOISE_LINES: usize = 10_000;
const LOG_LINES: usize = 8;
/// Time for the last of a program's output to be read.
const MOMENT: Duration = Duration::from_millis(100);
/// How long the log of a program that has ended may take to be read. Its own child may hold the pipe.
const LOG_PATIENCE: Duration = Duration::from_secs(1);

/// Dropping it kills the program, and all that the program has started.
pub struct Process {
    job: RefCell<Job>,
    _guard: Option<Job>,
    heard: Arc<Mutex<Heard>>,
    log_reader: JoinHandle<()>,
}

/// All that the program has printed, other than messages.
#[derive(Default)]
struct Heard {
    stderr: Output,
    /// The first such line on stdout.
    noise: Option<String>,
    noise_in_a_row: usize,
    /// Why we have stopped reading its stdout.
    flood: Option<String>,
}

impl Process {
    pub fn start(
        program: &Program,
        workspace: &Path,
    ) -> Result<(Self, impl Transport<RoleClient> + use<>)> {
        drop(signals::Interrupt::listen()); // from now on, Ctrl-C tidies up before it exits
        let name = one_line(&program.command, 200);
        let mut job = Job::spawn(command(program, workspace)?)
            .with_context(|| format!("cannot run `{name}`"))?;
        let child = job.child();
        let pipes = child
            .stdin()
            .take()
            .zip(child.stdout().take())
            .zip(child.stderr().take());
        let ((stdin, stdout), stderr) = pipes.context("it has no pipes")?;
        let guard = child.id().and_then(guard);
        let heard = Arc::<Mutex<Heard>>::default();
        let log_reader = tokio::spawn(keep_log(stderr, heard.clone()));
        let transport = AsyncRwTransport::new(messages(stdout, heard.clone()), stdin);
        Ok((
            Self {
                job: job.into(),
                _guard: guard,
                heard,
                log_reader,
            },
            transport,
        ))
    }

    pub async fn ended(&self) {
        loop {
            tokio::time::sleep(MOMENT).await;
            if self.exit_status().is_some() {
                return tokio::time::sleep(MOMENT).await;
            }
        }
    }

    pub fn noise(&self) -> Option<String> {
        let line = lock(&self.heard).noise.clone()?;
        Some(format!(
            "it prints what is not MCP on stdout, and should log to stderr: {line}"
        ))
    }

    /// `error`, or what we know to be its cause, with the end of the program's log.
    pub async fn explain(&self, error: Error) -> Error {
        tokio::time::sleep(MOMENT).await;
        let started = Instant::now();
        while self.exit_status().is_some()
            && !self.log_reader.is_finished()
            && started.elapsed() < LOG_PATIENCE
        {
            tokio::time::sleep(MOMENT).await;
        }
        let flood = lock(&self.heard).flood.clone();
        // After any other error, it has ended only because we hung up.
        let exit = self.exit_status().filter(|_| error.is::<Closed>());
        let exit = exit.map(|status| format!("it ended with {status}"));
        let mut text = flood.or(exit).unwrap_or(format!("{error:#}")) + ".";
        text.extend(self.noise().map(|noise| format!(" Also, {noise}")));
        let log = lock(&self.heard).stderr.latest();
        let lines: Vec<&str> = log.lines().filter(|line| !line.trim().is_empty()).collect();
        if !lines.is_empty() {
            text += "\nThe end of its stderr:";
            let last = &lines[lines.len().saturating_sub(LOG_LINES)..];
            text.extend(
                last.iter()
                    .map(|line| format!("\n  {}", one_line(line, 300))),
            );
        }
        anyhow!(text)
    }

    /// For a program whose stdin has been closed: it gets `patience`, SIGTERM, and half as long again.
    pub fn stop(self, patience: Duration) {
        let ends_within = |time| {
            let started = Instant::now();
            while self.exit_status().is_none() && started.elapsed() < time {
                std::thread::sleep(Duration::from_millis(1));
            }
            self.exit_status().is_some()
        };
        if !ends_within(patience) {
            #[cfg(unix)]
            let _ = self
                .job
                .borrow_mut()
                .child()
                .signal(signal_hook::consts::SIGTERM);
            ends_within(patience / 2);
        }
    }

    fn exit_status(&self) -> Option<ExitStatus> {
        self.job.borrow_mut().exit_status()
    }
}

fn command(program: &Program, workspace: &Path) -> Result<Command> {
    let folder = workspace.join(&program.cwd);
    ensure!(
        folder.is_dir(),
        "its `cwd`, {}, is not a folder",
        folder.display()
    );
    let search = program
        .env
        .get("PATH")
        .map(OsString::from)
        .or(std::env::var_os("PATH"));
    // On Windows, only this finds `npx`, which is really npx.cmd.
    let file = which::which_in(&program.command, search, &folder)
        .ok()
        .with_context(|| {
            let cure = match program.command.contains(' ') {
                true => "Put only the program in `command`, and the rest in `args`",
                false => "Install it, or give its full path as `command`",
            };
            format!(
                "there is no program `{}`. {cure}",
                one_line(&program.command, 200)
            )
        })?;
    program
        .env
        .iter()
        .for_each(|(name, value)| hide_if_secret(name, value));
    hide_in_arguments(&program.args);
    let mut command = Command::new(file);
    command
        .args(&program.args)
        .current_dir(folder)
        .env_clear()
        .envs(inherited())
        .envs(&program.env);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(command)
}

/// If we are killed outright, we can end nothing. This shell then sees its stdin close, and ends the
/// server's process group for us. On Windows, the job object does that.
fn guard(group: u32) -> Option<Job> {
    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", &format!("read line; kill -s KILL -- -{group}")])
        .env_clear();
    shell
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    cfg!(unix).then(|| Job::spawn(shell).ok())?
}

async fn keep_log(mut stderr: ChildStderr, heard: Arc<Mutex<Heard>>) {
    let mut block = vec![0; 16 * 1024];
    while let Ok(length @ 1..) = stderr.read(&mut block).await {
        lock(&heard).stderr.push(&block[..length]);
    }
}

/// `stdout` without its noise. rmcp would drop some of that in silence, and answer the rest.
fn messages(stdout: ChildStdout, heard: Arc<Mutex<Heard>>) -> impl AsyncRead + Send + Unpin {
    let lines = AnyDelimiterCodec::new_with_max_length(b"\n".into(), Vec::new(), MAX_MESSAGE_BYTES);
    let sifted = FramedRead::new(stdout, lines).map(move |line| lock(&heard).sift(line.ok()));
    StreamReader::new(
        sifted
            .take_while(|it| ready(it.is_some()))
            .map(|it| std::io::Result::Ok(it.unwrap_or_default())),
    )
}

impl Heard {
    /// What to pass on of `line`, which is `None` if it was too long. `None` ends the reading.
    fn sift(&mut self, line: Option<Bytes>) -> Option<Bytes> {
        let Some(line) = line else {
            self.flood = Some(format!(
                "it sent a line of over {}",
                size(MAX_MESSAGE_BYTES)
            ));
            return None;
        };
        // On Windows, a server may well print in the system's code page.
        let text = decode(&line);
        if is_too_large(text.as_bytes()) {
            self.flood = Some(TOO_LARGE.into());
            return None;
        }
        if text
            .parse()
            .is_ok_and(|json: serde_json::Value| json["jsonrpc"] == "2.0")
        {
            self.noise_in_a_row = 0;
            return Some((text + "\n").into());
        }
        if self.noise.is_none() && !text.trim().is_empty() {
            self.noise = Some(one_line(&text, 200));
        }
        self.noise_in_a_row += 1;
        if self.noise_in_a_row > MAX_NOISE_LINES {
            self.flood = Some(format!("it sent {MAX_NOISE_LINES} lines with no message"));
            return None;
        }
        Some(Bytes::new())
    }
}
