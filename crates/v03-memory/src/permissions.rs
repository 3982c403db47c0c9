//! What the user allows: which tools the model is offered, and their answer about one call.

use crate::stop::Stop;
use anyhow::{Result, bail};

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
        self.only.as_ref().is_none_or(|only| only.iter().any(|name| name == tool))
    }

    /// Whether `--allow` names `tool`.
    pub fn allows(&self, tool: &str) -> bool {
        self.allowed.iter().any(|name| name == tool)
    }

    /// A typing mistake in either flag would otherwise pass in silence.
    pub fn check_names<'a>(&self, known: impl Iterator<Item = &'a String>) -> Result<()> {
        let known: Vec<&str> = known.map(String::as_str).collect();
        for name in self.only.iter().flatten().chain(&self.allowed) {
            let is_known = known.contains(&name.as_str());
            if !name.is_empty() && !is_known {
                bail!("there is no tool `{name}`; choose from {}", known.join(", "));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Approval {
    Yes,
    /// Yes, and to this tool from now on.
    Always,
    /// With the user's reason, which may be empty.
    No(String),
    /// Ctrl-C.
    Interrupted,
}

impl Approval {
    /// An error, worded for the model, unless the call may run.
    pub fn permit(&self) -> Result<()> {
        match self {
            Approval::Yes | Approval::Always => Ok(()),
            Approval::No(reason) if reason.is_empty() => bail!("not run. The user declined."),
            Approval::No(reason) => bail!("not run. Declined: {reason}"),
            Approval::Interrupted => bail!("not run. {}", Stop::Interrupted),
        }
    }

    /// As a trace names it.
    pub fn word(&self) -> &'static str {
        match self {
            Approval::Yes => "yes",
            Approval::Always => "always",
            Approval::No(_) => "no",
            Approval::Interrupted => "interrupted",
        }
    }
}
