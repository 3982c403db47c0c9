//! Whether a call has the user's permission. That is decided here, and nowhere else. A call that
//! has it can still fail for other reasons, such as a limit or a bad path.
//!
//! [`decide`] is a pure function: it asks nobody, changes nothing, and goes only by its arguments.
//! So all of its rules can be tested as a table.

#[cfg(test)]
pub mod tests;

use crate::addresses::Addresses;
use crate::named_hosts::NamedHosts;
use crate::quota::Quota;
use crate::store::Person;
use crate::tool::{Action, Reach, Risk, Tool};
use anyhow::{Result, bail};
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use web_client::{Web, is_plainly_local};

const NO_WAY_OUT: &str = "not run. Call it again with unconfined: false. Only the user can allow \
                          more, with --allow run_command.";
const ONLY_READING: &str = "not run. You may only read for now. Call it with unconfined: false.";

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// Run it with no question.
    Run,
    /// Ask first. `--yes` answers this question.
    Ask { offer_always: bool },
    /// Ask first, and take only a person's answer.
    AskAPerson,
    /// Don't run it, and give the model this reason.
    Refuse(String),
}

/// The first rule that fits the call decides.
pub fn decide(tool: &Tool, action: &Action, grants: &Grants) -> Decision {
    let name = &tool.spec.name;
    if let Some(reason) = why_off(tool, grants) {
        return Decision::Refuse(format!("not run: `{name}` is switched off ({reason})."));
    }
    // A fooled model will ask to leave the sandbox too. So that takes a flag, and then a person.
    if action.is_unconfined && grants.is_read_only() {
        return Decision::Refuse(ONLY_READING.into());
    }
    if action.is_unconfined && !grants.allowed.contains(name) {
        return Decision::Refuse(NO_WAY_OUT.into());
    }
    if action.needs_a_person {
        return Decision::AskAPerson;
    }
    // If `--yes` could answer this, a run that nobody watches would have no guard at all.
    if action
        .address
        .as_ref()
        .is_some_and(|address| !may_fetch(address, grants))
    {
        return Decision::AskAPerson;
    }
    match grants.risk_of(tool) {
        Risk::Read => Decision::Run,
        Risk::Write if grants.always.borrow().contains(name) => Decision::Run,
        Risk::Write if action.change.is_some() && grants.phase.approves_changes() => Decision::Run,
        // The user has seen this command in the plan, and it can't leave the sandbox.
        Risk::Write if tool.is_confined && grants.phase == Phase::Check => Decision::Run,
        Risk::Write => Decision::Ask { offer_always: true },
        Risk::External => Decision::Ask {
            offer_always: false,
        },
    }
}

/// Why a tool is switched off, if it is. This part of the decision needs no call, so it also says
/// which tools the model is told of.
pub fn why_off(tool: &Tool, grants: &Grants) -> Option<String> {
    let name = &tool.spec.name;
    if !grants.covers(tool) {
        return Some("it is not granted to this conversation".into());
    }
    if let Some(phase) = tool.phase {
        return (phase != grants.phase).then(|| "it belongs to a phase of a plan".into());
    }
    if grants.phase == Phase::Planning && grants.risk_of(tool) != Risk::Read {
        return Some("plan mode is read-only".into());
    }
    if !grants.tools.includes(name) && !tool.leads_to_others {
        return Some("not in --tools".into());
    }
    if tool.risk == Risk::External && !grants.allowed.contains(name) {
        return Some(format!("needs --allow {name}"));
    }
    None
}

/// Whether `address` can be fetched with no question.
///
/// A fetch looks like a read, but its address is a message to whoever runs the host. A page can
/// tell the model to fetch `https://example.com/?q=` followed by your files. So the model may
/// compose an address only on a host that the user has named. An address that it has copied whole
/// holds nothing of yours.
pub fn may_fetch(address: &str, grants: &Grants) -> bool {
    let Ok(host) = Web::host_of(address) else {
        return true; // nothing is sent, and the fetch tells the model what is wrong
    };
    // A page could offer one link for each letter, and the model's choices would spell out a
    // secret. So under the sandbox only the host counts, and any other host is asked about.
    if let Some(named) = &grants.named_hosts {
        return named.contains(&host) || grants.addresses.is_allowed_by_flag(&host);
    }
    grants.addresses.has_host(&host)
        || grants.addresses.has_seen(address)
        // The fetch will refuse this one, whatever the user would answer.
        || is_plainly_local(address)
}

/// Whether a fetch of `first` may follow a redirect to `next`.
pub fn may_follow(first: &str, next: &str, grants: &Grants) -> bool {
    if may_fetch(next, grants) {
        return true;
    }
    if grants.named_hosts.is_some() {
        return false;
    }
    // Many sites redirect to wherever their address says, so the model could have composed `next`.
    let is_composed = !grants.addresses.has_seen(first);
    let stays_on_the_site = may_fetch(first, grants) && web_client::is_same_site(first, next);
    !is_composed || stays_on_the_site
}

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
    /// Subagents share this set. A `RefCell` lets each holder of the `Rc` change what is inside.
    pub always: Rc<RefCell<HashSet<String>>>,
    pub addresses: Addresses,
    pub phase: Phase,
    /// Whose conversation this is.
    pub person: Person,
    /// Whether it is a run of a scheduled job.
    pub is_job: bool,
    /// What its tools may get at.
    pub reach: Vec<Reach>,
    /// Its share of the tokens and the disk. A terminal has no such limits.
    pub quota: Option<Rc<dyn Quota>>,
    /// For a subagent, the only tools that its definition leaves it.
    pub subagent_tools: Option<Vec<String>>,
    /// Whether this is a subagent that has no tool for changing files.
    pub is_a_reader: bool,
    /// Under `--sandbox`, the only hosts that can be fetched from with no question.
    pub named_hosts: Option<NamedHosts>,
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

    /// Call when the user has answered "always".
    pub fn allow_always(&mut self, tool: &str) {
        self.always.borrow_mut().insert(tool.to_owned());
    }

    /// Call when a person has agreed to a fetch from `host`.
    pub fn allow_host(&mut self, host: &str) {
        self.addresses.add_host(host);
        if let Some(named) = &self.named_hosts {
            named.add(host);
        }
    }

    /// Whether the conversation has `tool` at all. If not, no flag and no answer can give it.
    pub fn covers(&self, tool: &Tool) -> bool {
        if let Some(names) = &self.subagent_tools
            && !names.contains(&tool.spec.name)
            && !tool.leads_to_others
        {
            return false;
        }
        self.reach.contains(&tool.reach)
    }

    pub fn is_read_only(&self) -> bool {
        self.phase == Phase::Planning || self.is_a_reader
    }

    /// A confined command can change only what the sandbox lets it, and that may be nothing.
    pub fn risk_of(&self, tool: &Tool) -> Risk {
        if tool.is_confined && self.is_read_only() {
            Risk::Read
        } else {
            tool.risk
        }
    }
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
    fn approves_changes(self) -> bool {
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
    pub fn includes(&self, tool: &str) -> bool {
        match self {
            Selection::Nothing => false,
            Selection::Only(names) => names.iter().any(|name| stands_for(name, tool)),
            Selection::All => true,
        }
    }
}

/// Whether an entry of a list stands for `tool`. `mcp__git`, or `mcp__git__*`, is every tool of
/// that server, and `mcp__*` of every server.
pub fn stands_for(entry: &str, tool: &str) -> bool {
    let is_of_server = match entry.strip_suffix('*') {
        Some(start) => tool.starts_with(start),
        None => tool
            .strip_prefix(entry)
            .is_some_and(|rest| rest.starts_with("__")),
    };
    entry == tool || entry.starts_with("mcp__") && is_of_server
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
            // A server that has failed is known only by the start of its tools' names.
            let is_its = |tool: &str| tool.ends_with("__") && name.starts_with(tool);
            let is_known = known
                .iter()
                .any(|tool| stands_for(name, tool) || is_its(tool));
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
