//! Give a piece of the work a context of its own. A *subagent* is the same loop again, on a fresh
//! history, with its parent standing where the frontend stood.
//!
//! * This file: what one conversation's subagents share.
//! * `tool`: how the model starts a subagent. `routing`: how a plan does.
//! * `subagent`: opening one, and running it.
//! * `grants`: what it may do.
//! * `relay`: its frontend.
//! * `report`, `findings`: what its parent is told, even if it could not finish.
//! * `roster`, `definition`, `tool_list`: the agents to choose from, and the file that defines one.

mod definition;
mod findings;
mod grants;
mod relay;
mod report;
pub mod roster;
pub mod routing;
mod subagent;
#[cfg(test)]
mod tests;
pub mod tool;
mod tool_list;

use crate::frontend::Frontend;
use crate::permissions::Grants;
use crate::registry::Registry;
use crate::skills::{Skills, activation};
use crate::state::State;
use anyhow::Result;
use common::Usage;
use roster::Roster;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use tokio::sync::{Mutex, Semaphore};
use workspace_files::Workspace;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Look for agents in this folder too, before the usual ones
    #[arg(id = "agents", long = "agents", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// Agents that may work side by side for one conversation
    #[arg(long, value_name = "N", default_value = "4", value_parser = clap::value_parser!(u8).range(1..))]
    pub max_agents: u8,
}

/// `App` implements this with its `open`. It makes the team, so the team can't name it in return.
#[async_trait::async_trait(?Send)]
pub trait Open {
    async fn open_state(
        self: Rc<Self>,
        workspace: Workspace,
        grants: Grants,
        frontend: Rc<dyn Frontend>,
    ) -> Result<State>;
}

/// Each conversation has its own.
pub struct Team {
    pub roster: Roster,
    /// The tokens used so far, by agent.
    pub usage: RefCell<BTreeMap<String, Usage>>,
    app: Rc<dyn Open>,
    max_agents: u8,
    /// The names of the parent's tools. A subagent gets some of these, and never any other.
    tool_names: Vec<String>,
    /// These two are for a subagent's system prompt.
    skills: Rc<Skills>,
    rule_files: Vec<PathBuf>,
    /// It has a permit for each subagent that may be at work.
    slots: Semaphore,
    /// A subagent that can write holds this from its first step to its last.
    write_lock: Mutex<()>,
    /// A subagent holds this while it asks the user something.
    question_lock: Rc<Mutex<()>>,
}

impl Team {
    pub fn new(
        flags: &Flags,
        roster: Roster,
        parents: &Registry,
        skills: &Rc<Skills>,
        rule_files: &[PathBuf],
        app: Rc<dyn Open>,
    ) -> Rc<Self> {
        let mut tool_names = parents.names();
        tool_names.push(activation::TOOL.to_owned()); // it is registered together with ours
        Rc::new(Self {
            roster,
            usage: RefCell::default(),
            app,
            max_agents: flags.max_agents,
            tool_names,
            skills: skills.clone(),
            rule_files: rule_files.to_vec(),
            slots: Semaphore::new(flags.max_agents.into()),
            write_lock: Mutex::new(()),
            question_lock: Rc::default(),
        })
    }
}
