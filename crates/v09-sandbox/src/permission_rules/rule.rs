//! One rule. It is written as a tool's name, perhaps with a pattern: `edit_file(src/**)`.

use anyhow::{Context, Result, bail, ensure};
use rule_patterns::CommandPattern;
use secrets::restricted::PathPattern;
use std::fmt;
use std::path::{Path, PathBuf};

/// When several rules match a call, the greatest of these wins.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Effect {
    Allow,
    Ask,
    Deny,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    /// Every call of the tool.
    Any,
    Command(CommandPattern),
    /// A path that is read. A rule that forbids it holds for every tool, and not just the one named.
    Read(PathPattern),
    /// The same for a path that is changed.
    Write(PathPattern),
    /// A host, and its subdomains.
    Host(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// `settings.toml`, which holds in every folder.
    Settings,
    /// One of Claude Code's settings files.
    OtherAgent(PathBuf),
    /// An answer to a question. It holds in one folder, and if it was given under the sandbox, only
    /// there.
    Remembered { id: i64, needs_sandbox: bool },
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub effect: Effect,
    pub tool: String,
    pub pattern: Pattern,
    pub origin: Origin,
    /// As it is written.
    pub text: String,
}

impl Rule {
    /// Reads a rule. A relative path in it starts at `folder`.
    pub fn parse(effect: Effect, text: &str, origin: Origin, folder: &Path) -> Result<Self> {
        let (tool, pattern) = split(text)?;
        let pattern = match (tool, pattern) {
            (_, None) | ("run_command", Some("*")) => Pattern::Any,
            ("run_command", Some(command)) => Pattern::Command(command_pattern(effect, command)?),
            ("read_file" | "grep_search" | "list_dir", Some(path)) => {
                Pattern::Read(path_pattern(effect, path, folder)?)
            }
            ("edit_file" | "write_file", Some(path)) => {
                Pattern::Write(path_pattern(effect, path, folder)?)
            }
            ("fetch_url", Some(host)) => Pattern::Host(host_pattern(host)?),
            _ => bail!(
                "`{tool}` takes no pattern. Those that do are run_command, fetch_url and the file tools"
            ),
        };
        Ok(Self {
            effect,
            tool: tool.to_owned(),
            pattern,
            origin,
            text: text.trim().to_owned(),
        })
    }
}

/// Returns the tool's name, and what is in the parentheses after it.
pub fn split(text: &str) -> Result<(&str, Option<&str>)> {
    let form = regex::regex!(r"(?s)^\s*([\w*-]+)\s*(?:\((.*\S.*)\))?\s*$");
    let found = form
        .captures(text)
        .context("write a rule as tool or tool(pattern), with plain parentheses")?;
    let tool = found.get(1).map_or("", |tool| tool.as_str());
    Ok((tool, found.get(2).map(|pattern| pattern.as_str().trim())))
}

fn command_pattern(effect: Effect, text: &str) -> Result<CommandPattern> {
    let pattern = CommandPattern::parse(text)?;
    ensure!(
        effect != Effect::Allow || !pattern.is_a_chain(),
        "a rule covers one simple command. Write one for each"
    );
    Ok(pattern)
}

fn path_pattern(effect: Effect, text: &str, folder: &Path) -> Result<PathPattern> {
    let forbids = effect != Effect::Allow;
    if let Some(rest) = text.strip_prefix("~/") {
        let home = std::env::home_dir().context("there is no home folder for ~ to mean")?;
        return PathPattern::new(&home, rest, forbids);
    }
    // As in `.gitignore`, a name with no folder before it is forbidden at any depth.
    if forbids && !text.trim_end_matches('/').contains(std::path::is_separator) {
        return PathPattern::new(folder, &format!("**/{text}"), forbids);
    }
    PathPattern::new(folder, text, forbids)
}

fn host_pattern(text: &str) -> Result<String> {
    let host = text.trim_start_matches("*.");
    ensure!(
        !host.contains(['/', '*', ':']),
        "give only a host, as in fetch_url(docs.rs)"
    );
    web_client::Web::host_of(&format!("https://{host}"))
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Effect::Allow => "allow",
            Effect::Ask => "ask",
            Effect::Deny => "deny",
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Origin::Settings => write!(f, "settings.toml"),
            Origin::OtherAgent(file) => write!(f, "{}", file.display()),
            Origin::Remembered {
                needs_sandbox: true,
                ..
            } => write!(f, "this folder, with the sandbox"),
            Origin::Remembered { .. } => write!(f, "this folder"),
        }
    }
}
