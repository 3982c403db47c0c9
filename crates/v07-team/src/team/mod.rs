//! Give a piece of the work a context of its own. A *child* is the same loop again, on a fresh
//! history, with its parent standing where the frontend stood.
//!
//! * This file: what one conversation's children share.
//! * `tool`: how the model starts a child.
//! * `child`: making one, and running it.
//! * `relay`: its frontend.
//! * `report`, `findings`: what its parent is told, even if it could not finish.
//! * `roster`, `definition`: the agents to choose from, and the file that defines one.

mod child;
mod definition;
mod findings;
mod relay;
mod report;
pub mod roster;
#[cfg(test)]
mod tests;
pub mod tool;
mod tool_list;

use crate::registry::{Registry, Tool};
use crate::skills::Skills;
use common::Usage;
use roster::Roster;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use tokio::sync::{Mutex, Semaphore};

/// Each conversation has its own.
pub struct Team {
    pub roster: Roster,
    pub max_agents: u8,
    /// The tokens used so far, by agent.
    pub usage: RefCell<BTreeMap<String, Usage>>,
    /// The parent's tools. A child gets some of these, and never any other.
    tools: Vec<Tool>,
    /// These two are for a child's system prompt.
    skill_index: String,
    own_rules: Vec<PathBuf>,
    /// One for each child that may be at work.
    places: Semaphore,
    /// A child that can write holds this from its first step to its last.
    pen: Mutex<()>,
}

impl Team {
    /// What is registered after this, such as a plan's tools, is out of a child's reach.
    pub fn new(
        roster: Roster,
        parents: &Registry,
        skills: &Skills,
        own_rules: &[PathBuf],
        max_agents: u8,
    ) -> Rc<Self> {
        Rc::new(Self {
            roster,
            max_agents,
            usage: RefCell::default(),
            tools: parents.tools.clone(),
            skill_index: skills.index.clone(),
            own_rules: own_rules.to_vec(),
            places: Semaphore::new(max_agents.into()),
            pen: Mutex::new(()),
        })
    }
}
