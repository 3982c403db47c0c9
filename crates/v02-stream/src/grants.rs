//! What the user has granted to a conversation, by flags and by answers. This is only data:
//! `permissions::decide` says what follows from it.

use crate::addresses::Addresses;
use anyhow::{Result, bail};
use std::collections::HashSet;

/// What the user has granted to one conversation. The default grants nothing.
#[derive(Clone, Default)]
pub struct Grants {
    /// The tools that are switched on, from `--tools`.
    pub tools: Selection,
    /// The external tools that are switched on, from `--allow`.
    pub allowed: Vec<String>,
    /// Whether `--yes` was given.
    pub assumes_yes: bool,
    /// The tools to which the user has said "always".
    pub always: HashSet<String>,
    pub addresses: Addresses,
}

impl Grants {
    /// What the person who starts the program has, before their flags add or take anything.
    pub fn of_owner() -> Self {
        Self {
            tools: Selection::All,
            ..Self::default()
        }
    }

    /// Whether `tool` is among those that the user has chosen.
    pub fn includes(&self, tool: &str) -> bool {
        self.tools.includes(tool)
    }

    pub fn is_always_allowed(&self, tool: &str) -> bool {
        self.always.contains(tool)
    }

    /// Call when the user has answered "always".
    pub fn allow_always(&mut self, tool: &str) {
        self.always.insert(tool.to_owned());
    }

    /// Call when a person has agreed to a fetch from `host`.
    pub fn allow_host(&mut self, host: &str) {
        self.addresses.add_host(host);
    }
}

#[derive(Clone, Default)]
pub enum Selection {
    #[default]
    Nothing,
    Only(Vec<String>),
    All,
}

impl Selection {
    fn includes(&self, tool: &str) -> bool {
        match self {
            Selection::Nothing => false,
            Selection::Only(names) => names.iter().any(|name| name == tool),
            Selection::All => true,
        }
    }
}

#[derive(clap::Args)]
pub struct Flags {
    /// Offer the model only these tools
    #[arg(long = "tools", value_name = "A,B", value_delimiter = ',')]
    pub only: Option<Vec<String>>,
    /// Offer a tool that can reach beyond the workspace, e.g. run_command
    #[arg(long = "allow", value_name = "TOOL", value_delimiter = ',')]
    pub allowed: Vec<String>,
}

impl Flags {
    /// Fails if either flag names a tool that is not among the `known` ones.
    pub fn check_names(&self, known: &[String]) -> Result<()> {
        let only = self.only.clone().unwrap_or_default();
        for name in only.iter().chain(&self.allowed) {
            let is_known = known.contains(name);
            if !name.is_empty() && !is_known {
                bail!(
                    "there is no tool `{name}`; choose from {}",
                    known.join(", ")
                );
            }
        }
        Ok(())
    }
}
