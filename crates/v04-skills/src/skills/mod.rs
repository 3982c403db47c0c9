//! List what the agent could know, and load it only when needed.
//!
//! * This file: the list, which is all that every request pays for.
//! * `tool`: how the model loads a skill.
//! * `activation`: putting a skill's instructions in view, keeping them there, taking them out.
//! * `discovery`: where skills are looked for.
//! * `file`: reading a `SKILL.md`.

pub mod activation;
mod discovery;
mod file;
#[cfg(test)]
mod tests;
pub mod tool;

use anyhow::{Context, Result};
use common::host::Workspace;
use file::Skill;
use std::path::{Path, PathBuf};

const INDEX_HEADING: &str =
    "\n\nThese skills are not tools. If one fits, first call activate_skill with its name:";

#[derive(Default)]
pub struct Skills {
    pub all: Vec<Skill>,
    /// For the system prompt: a line for each of the skills in `listed`.
    pub index: String,
    pub listed: Vec<String>,
    /// The most tokens that the system prompt and the active skills may take together.
    pub room: usize,
    /// What the user should know. None of it stops the agent.
    pub warnings: Vec<String>,
}

impl Skills {
    pub fn discover(
        named: &[PathBuf],
        workspace: &Workspace,
        user_home: Option<&Path>,
        max_index_bytes: usize,
    ) -> Result<Self> {
        let found = discovery::search(named, workspace, user_home)?;
        let mut skills = Self { all: found.skills, warnings: found.warnings, ..Self::default() };
        skills.build_index(max_index_bytes);
        Ok(skills)
    }

    pub fn get(&self, name: &str) -> Result<&Skill> {
        let found = self.all.iter().find(|skill| skill.name == name);
        found.with_context(|| format!("there is no skill `{name}`; /skills lists them"))
    }

    fn build_index(&mut self, max_bytes: usize) {
        let mut left_out = 0;
        for skill in self.all.iter().filter(|skill| skill.for_model) {
            let heading = if self.index.is_empty() { INDEX_HEADING } else { "" };
            let line = format!("{heading}\n- {}: {}", skill.name, skill.description);
            if self.index.len() + line.len() > max_bytes {
                left_out += 1;
                continue;
            }
            self.index += &line;
            self.listed.push(skill.name.clone());
        }
        if left_out > 0 {
            self.warnings.push(format!(
                "The skill index is full at {max_bytes} bytes, so the model is not told of \
                 {left_out} of them. /skill still loads those."
            ));
        }
    }
}
