//! What the user has granted to a conversation, by flags and by answers. This is only data:
//! `permissions::decide` says what follows from it.

use crate::addresses::Addresses;
use crate::job_grant::JobGrant;
use crate::quota::Quota;
use crate::store::Person;
use anyhow::{Result, bail};
use std::collections::HashSet;
use std::rc::Rc;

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
    pub phase: Phase,
    /// Whose conversation this is.
    pub person: Person,
    /// Whether it is a run of a scheduled job.
    pub is_job: bool,
    /// If it is, what that job may do with no question.
    pub job_grant: JobGrant,
    /// What its tools may get at.
    pub reach: Vec<Reach>,
    /// Its share of the tokens and the disk. A terminal has no such limits.
    pub quota: Option<Rc<dyn Quota>>,
}

impl Grants {
    /// What the person who starts the program has, before their flags add or take anything.
    pub fn of_owner() -> Self {
        Self {
            tools: Selection::All,
            person: Person::Owner,
            reach: Reach::ALL.to_vec(),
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

/// What a tool can get at. Only the owner in person gets a tool that has not declared this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reach {
    Undeclared,
    /// It only computes.
    Nothing,
    /// The conversation's own files and skills.
    Workspace,
    /// Public web pages and search engines.
    Network,
    /// It searches the conversation's own notes and sessions.
    SearchMemory,
    /// It saves notes, which later conversations are given.
    SaveNotes,
    /// It directs the conversation's own work, as when it submits a plan.
    Control,
    /// It makes jobs, which run when nobody is watching.
    Schedule,
    /// The groups that the owner has listed for posting to.
    Groups,
    /// Any program on this machine.
    Shell,
}

impl Reach {
    /// What the owner has. A variant that is missing here is granted to nobody.
    pub const ALL: &[Reach] = &[
        Reach::Undeclared,
        Reach::Nothing,
        Reach::Workspace,
        Reach::Network,
        Reach::SearchMemory,
        Reach::SaveNotes,
        Reach::Control,
        Reach::Schedule,
        Reach::Groups,
        Reach::Shell,
    ];
}

/// Where a conversation stands with a plan.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Chat,
    /// Plan mode: the agent can only read.
    Planning,
    /// A step of an accepted plan.
    Step,
    /// The command that checks a step.
    Check,
    /// Other work on an accepted plan, such as the reflection at its end.
    Accepted,
}

impl Phase {
    /// To accept a plan is to approve its changes to files, for as long as it runs.
    pub fn approves_changes(self) -> bool {
        matches!(self, Phase::Step | Phase::Accepted)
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
