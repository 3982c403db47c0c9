//! Subagents let the agent hand over a piece of work, so that its details stay out of the agent's
//! own history. A *subagent* runs the same loop on a new history. The agent that starts it is its
//! *parent*, and its events and questions go to the parent's frontend.
//!
//! * This file has what one conversation's subagents share.
//! * `tool` lets the model start a subagent, and `routing` lets a plan start one.
//! * `subagent` opens a subagent, and runs it.
//! * `grants` says what a subagent may do.
//! * `relay` is a subagent's frontend.
//! * `report` and `findings` make what the parent is told, even if the subagent could not finish.
//! * `roster` lists the agents to choose from. `definition` and `tool_list` read the file that
//!   defines one.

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
use crate::grants::Grants;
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

/// Opens the state of a new conversation, for a subagent. `App` implements this with its `open`.
/// `App` makes the team, so this trait keeps the two modules from depending on each other.
#[async_trait::async_trait(?Send)]
pub trait Open {
    async fn open_state(
        self: Rc<Self>,
        workspace: Workspace,
        grants: Grants,
        frontend: Rc<dyn Frontend>,
    ) -> Result<State>;
}

/// What one conversation needs in order to start subagents. Each conversation has its own team.
pub struct Team {
    /// The agents to choose from.
    pub roster: Roster,
    /// The tokens that subagents have used so far, by the name of their agent.
    pub usage: RefCell<BTreeMap<String, Usage>>,
    app: Rc<dyn Open>,
    /// How many subagents may work at the same time.
    max_agents: u8,
    /// The names of the parent's tools. A subagent gets some of these, and never any other.
    tool_names: Vec<String>,
    /// The skills, whose index goes into a subagent's system prompt.
    skills: Rc<Skills>,
    /// The user's own files of rules, which also go into a subagent's system prompt.
    rule_files: Vec<PathBuf>,
    /// This has `max_agents` permits. A subagent holds one while it works.
    slots: Semaphore,
    /// A subagent that can write holds this lock from its first step to its last, so that two
    /// subagents never change files at the same time.
    write_lock: Mutex<()>,
    /// A subagent holds this lock while it asks the user something.
    question_lock: Rc<Mutex<()>>,
}

impl Team {
    /// Makes the team for a conversation. `parents` has the tools that the conversation has so far.
    pub fn new(
        flags: &Flags,
        roster: Roster,
        parents: &Registry,
        skills: &Rc<Skills>,
        rule_files: &[PathBuf],
        app: Rc<dyn Open>,
    ) -> Rc<Self> {
        let mut tool_names = parents.names();
        // The tool that activates skills is not in `parents` yet. It is added after the team is
        // made.
        tool_names.push(activation::TOOL.to_owned());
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
