//! Runs a command with no terminal, no secrets and a time limit.

use super::processes::Job;
use super::{PAGE_BYTES, Workspace};
use crate::text::{clip, decode};
use anyhow::{Context, Result, bail};
use std::io::Read;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use tokio::process::Command;

/// How long to wait for the last output, should something that escaped still hold the pipe.
const LAST_OUTPUT_WAIT: Duration = Duration::from_millis(250);
const HALF_BYTES: usize = PAGE_BYTES / 2;

impl Workspace {
    /// The command's output, both streams in order. A failure is an error that holds the output.
    /// Whatever the command started ends with it, also when this future is dropped.
    pub async fn run_command(&self, command: &str, timeout: Duration) -> Result<String> {
        let (mut pipe, writer) = std::io::pipe()?;
        let mut shell = shell(command);
        shell
            .current_dir(self.root())
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer);
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_secret(&name.to_string_lossy()))
        {
            shell.env_remove(name);
        }
        shell.envs([("TERM", "dumb"), ("PAGER", "cat"), ("GIT_TERMINAL_PROMPT", "0")]);
        let mut job = Job::spawn(shell).context("cannot start the command")?;

        let output = Arc::new(Mutex::new(Ends::default()));
        let (kept, (finished, drained)) = (output.clone(), tokio::sync::oneshot::channel());
        std::thread::spawn(move || {
            let mut block = vec![0; 64 * 1024];
            while let (Ok(length @ 1..), false) = (pipe.read(&mut block), finished.is_closed()) {
                kept.lock().unwrap_or_else(PoisonError::into_inner).push(&block[..length]);
            }
            finished.send(())
        });

        let status = tokio::time::timeout(timeout, job.wait()).await;
        drop(job);
        _ = tokio::time::timeout(LAST_OUTPUT_WAIT, drained).await;
        let output = output.lock().unwrap_or_else(PoisonError::into_inner).text();
        let Ok(status) = status else {
            let seconds = timeout.as_secs();
            bail!(
                "timed out after {seconds} s and was stopped. Raise `timeout` if it needs longer.\n{output}"
            );
        };
        match status? {
            status if status.success() => Ok(output),
            status => bail!("the command failed ({status}).\n{output}"),
        }
    }
}

#[cfg(unix)]
fn shell(command: &str) -> Command {
    // Models write bash, whatever they are told.
    let mut shell = Command::new(if std::path::Path::new("/bin/bash").exists() {
        "/bin/bash"
    } else {
        "/bin/sh"
    });
    shell.args(["-c", "--", command]);
    shell
}

#[cfg(windows)]
fn shell(command: &str) -> Command {
    let mut shell = Command::new("cmd");
    shell.args(["/D", "/S", "/C"]).raw_arg(format!("\"{command}\""));
    shell
}

fn is_secret(variable: &str) -> bool {
    let words = ["KEY", "KEYS", "APIKEY", "TOKEN", "SECRET", "PASSWORD"];
    variable.to_uppercase().split('_').any(|word| words.contains(&word))
}

/// The start and the end of any amount of output: the first error, and the summary.
#[derive(Default)]
struct Ends {
    head: Vec<u8>,
    tail: Vec<u8>,
    left_out: usize,
}

impl Ends {
    fn push(&mut self, bytes: &[u8]) {
        let (head, rest) = bytes.split_at(bytes.len().min(HALF_BYTES - self.head.len()));
        self.head.extend(head);
        self.tail.extend(rest);
        self.left_out += self.tail.drain(..self.tail.len().saturating_sub(HALF_BYTES)).len();
    }

    fn text(&self) -> String {
        let text = match self.left_out {
            0 if self.head.is_empty() => "[no output]".to_owned(),
            0 => decode(&[&self.head[..], &self.tail].concat()),
            bytes => {
                format!("{}\n[{bytes} bytes left out]\n{}", decode(&self.head), decode(&self.tail))
            }
        };
        // Decoding can make text longer.
        clip(&crate::secret::redact(&text), PAGE_BYTES + 128).into_owned()
    }
}
