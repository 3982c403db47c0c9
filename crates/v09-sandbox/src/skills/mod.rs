//! List what the agent could know, and load it only when needed.
//!
//! * This file: the list, which is all that every request pays for.
//! * `tool`: how the model loads a skill.
//! * `activation`: putting a skill's instructions in view, keeping them there, taking them out.
//! * `discovery`: where skills are looked for.
//! * `file`, `arguments`: reading a `SKILL.md`, and filling it in.

pub mod activation;
mod arguments;
mod discovery;
mod file;
#[cfg(test)]
mod tests;
pub mod tool;

use anyhow::{Context, Result};
use file::Skill;
use std::path::{Path, PathBuf};
use workspace_files::Workspace;

const INDEX_HEADING: &str = "\n\nSkills hold the user's own rules for a kind of job. If one fits, load it before any other tool:";

#[derive(Default)]
pub struct Skills {
    places: Vec<discovery::Place>,
    /// How many there were at the start.
    pub count: usize,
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
        let places = discovery::places(named, workspace, user_home)?;
        let found = discovery::search(&places);
        let (count, warnings) = (found.skills.len(), found.warnings);
        let mut skills = Self { places, count, warnings, ..Self::default() };
        skills.build_index(&found.skills, max_index_bytes);
        Ok(skills)
    }

    /// Read afresh, so a skill that was written or edited a minute ago is there. Only the index
    /// has to stay as it was.
    pub fn all(&self) -> Vec<Skill> {
        discovery::search(&self.places).skills
    }

    pub fn get(&self, name: &str) -> Result<Skill> {
        let mut found = discovery::search(&self.places);
        found.warnings.retain(|warning| warning.contains(name));
        let advice = found.warnings.pop().unwrap_or("/skills lists them".into());
        let skill = found.skills.into_iter().find(|skill| skill.name == name);
        skill.with_context(|| format!("there is no skill `{name}`; {advice}"))
    }

    fn build_index(&mut self, all: &[Skill], max_bytes: usize) {
        let mut left_out = 0;
        for skill in all.iter().filter(|skill| skill.for_model) {
            let heading = if self.index.is_empty() { INDEX_HEADING } else { "" };
            // Given only the name, a small model sees that a skill fits, but not how to load it.
            let call = format!("{}(name: \"{}\")", activation::TOOL, skill.name);
            let line = format!("{heading}\n- {call}: {}", skill.description);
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
