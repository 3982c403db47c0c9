//! The flags that bound an agent. A stage decides what follows from them.

use super::tool_list::names;
use anyhow::{Result, bail};
use clap::builder::RangedU64ValueParser;
use std::path::PathBuf;

pub(super) const DEFAULT_SECONDS: usize = 600;

/// Which tools the user has asked for, and what the model is shown unasked.
#[derive(clap::Args, Clone, Debug, Default)]
pub struct Permissions {
    /// Offer the model only these tools
    #[arg(long = "tools", value_name = "A,B", value_delimiter = ',')]
    pub only: Option<Vec<String>>,
    /// Offer a tool that can reach beyond the workspace, e.g. run_command
    #[arg(long = "allow", value_name = "TOOL", value_delimiter = ',')]
    pub allowed: Vec<String>,
    /// For a small model: add to each message what it would overlook, such as the files mentioned
    #[arg(long)]
    pub hints: bool,
}

impl Permissions {
    /// Whether `--tools` names `tool`, or was not given.
    pub fn includes(&self, tool: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.iter().any(|name| names(name, tool)))
    }

    /// Whether `--allow` names `tool`.
    pub fn allows(&self, tool: &str) -> bool {
        self.allowed.iter().any(|name| name == tool)
    }

    /// A typing mistake in either flag would otherwise pass in silence. A known name that ends in
    /// `__` stands for any that begins with it.
    pub fn check_names<'a>(&self, known: impl IntoIterator<Item = &'a String>) -> Result<()> {
        let known: Vec<&str> = known.into_iter().map(String::as_str).collect();
        let mut named = self.only.iter().flatten().chain(&self.allowed);
        let fits = |name: &str, tool: &str| {
            names(name, tool) || tool.ends_with("__") && name.starts_with(tool)
        };
        match named.find(|name| !name.is_empty() && !known.iter().any(|tool| fits(name, tool))) {
            Some(name) => bail!("there is no tool `{name}`; choose from {}", known.join(", ")),
            None => Ok(()),
        }
    }
}

/// The most that one turn may use.
#[derive(clap::Args, Clone, Copy, Debug)]
#[command(next_help_heading = "Limits per turn")]
pub struct Limits {
    /// Requests to the model
    #[arg(long, value_name = "N", default_value = "30", value_parser = positive())]
    pub max_steps: usize,
    /// Tool calls
    #[arg(long, value_name = "N", default_value = "60")]
    pub max_tool_calls: usize,
    /// Seconds, not counting time spent waiting for you [default: 600, not counting commands either]
    #[arg(long, value_name = "N", value_parser = positive())]
    pub max_seconds: Option<usize>,
    /// Tokens, in and out together [default: no limit]
    #[arg(long, value_name = "N", value_parser = positive())]
    pub token_budget: Option<usize>,
}

impl Limits {
    pub fn seconds(&self) -> usize {
        self.max_seconds.unwrap_or(DEFAULT_SECONDS)
    }
}

impl std::fmt::Display for Limits {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { max_steps, max_tool_calls, token_budget, .. } = self;
        let seconds = self.seconds();
        let tokens = token_budget.map_or(String::new(), |max| format!(", {max} tokens"));
        write!(f, "{max_steps} steps, {max_tool_calls} tool calls, {seconds} s{tokens} a turn")
    }
}

fn positive() -> RangedU64ValueParser<usize> {
    (1..).into()
}

/// For a flag that names a file or a folder, in which a typing mistake would otherwise pass in silence.
pub fn existing_path(text: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(text)).filter(|path| path.exists()).ok_or("there is no such file or folder")
}
