//! What a check runs. It does so in a scratch folder, so each path is made absolute first.

use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};

pub struct Program {
    pub binary: PathBuf,
    /// These go before the check's own.
    pub args: Vec<String>,
}

impl Program {
    /// `command` is a file's path, or words as a shell would split them.
    pub fn find(command: &str) -> Result<Self> {
        let is_a_path = Path::new(command).is_file();
        let words = if is_a_path {
            Some(vec![command.to_owned()])
        } else {
            // To shlex, a backslash in a Windows path would be an escape.
            shlex::split(&command.replace(std::path::MAIN_SEPARATOR, "/"))
        };
        let words = words.context("bad --bin: a quote is not closed")?;
        let (first, rest) = words.split_first().context("bad --bin: it is empty")?;
        let name = if is_a_path {
            absolute(first)?
        } else {
            first.clone()
        };
        let binary = which::which(name).ok().with_context(|| {
            format!(
                "bad --bin: {first} is not a program that can be run. For a script, put its \
                 interpreter first, as in --bin 'python3 agent.py'"
            )
        })?;
        let mut args = Vec::new();
        for word in rest {
            let is_there = Path::new(word).is_file();
            ensure!(
                is_there || !word.ends_with(".py"),
                "bad --bin: there is no file {word}"
            );
            args.push(if is_there {
                absolute(word)?
            } else {
                word.clone()
            });
        }
        Ok(Self {
            binary: std::path::absolute(binary)?,
            args,
        })
    }
}

/// Links are not followed: a virtual environment's Python is a link, and must be run as one.
fn absolute(path: &str) -> Result<String> {
    Ok(std::path::absolute(path)?.display().to_string())
}
