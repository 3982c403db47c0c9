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

use crate::context_window::prompt_share;
use crate::permissions::Grants;
use anyhow::{Context, Result};
use common::ToolSpec;
use discovery::Found;
use file::Skill;
use std::path::{Path, PathBuf};
use workspace_files::Workspace;

const INDEX_HEADING: &str = "\n\nSkills hold the user's own rules for a kind of job. If one fits, load it before any other tool:";

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Look for skills in this folder too, before the usual ones
    #[arg(id = "skills", long = "skills", value_name = "DIR")]
    pub folders: Vec<PathBuf>,
    /// Start with this skill active
    #[arg(id = "skill", long = "skill", value_name = "NAME")]
    pub active: Vec<String>,
}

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
    pub async fn discover(
        flags: &Flags,
        workspace: &Workspace,
        user_home: Option<&Path>,
        window: usize,
    ) -> Result<Self> {
        let mut skills = Self {
            places: discovery::places(&flags.folders, workspace, user_home)?,
            ..Self::default()
        };
        let found = skills.search().await?;
        skills.count = found.skills.len();
        skills.warnings = found.warnings;
        skills.build_index(&found.skills, prompt_share(window));
        Ok(skills)
    }

    /// Fits the skills to a conversation that is offered these other `tools`.
    pub fn fit(&mut self, tools: &[ToolSpec], grants: &Grants, window: usize) {
        self.room = activation::room(tools, window);
        if !grants.tools.includes(activation::TOOL) {
            self.index.clear(); // the model could do nothing with it
        }
    }

    /// Looks afresh, so a skill that was written or edited a minute ago is there. Only the index has
    /// to stay as it was. The folders are walked on another thread, since they may be large.
    pub async fn search(&self) -> Result<Found> {
        if !self.places.iter().any(|place| place.folder.exists()) {
            return Ok(Found::default());
        }
        let places = self.places.clone();
        tasks::on_shared_threads(move || Ok(discovery::search(&places))).await
    }

    /// The same on this thread, for the terminal's prompt. Nothing else runs while that is shown.
    pub fn search_now(&self) -> Found {
        discovery::search(&self.places)
    }

    pub async fn get(&self, name: &str) -> Result<Skill> {
        let mut found = self.search().await?;
        found.warnings.retain(|warning| warning.contains(name));
        let advice = found.warnings.pop().unwrap_or("/skills lists them".into());
        let skill = found.skills.into_iter().find(|skill| skill.name == name);
        skill.with_context(|| format!("there is no skill `{name}`; {advice}"))
    }

    fn build_index(&mut self, all: &[Skill], max_bytes: usize) {
        let mut left_out = 0;
        for skill in all.iter().filter(|skill| skill.for_model) {
            let heading = if self.index.is_empty() {
                INDEX_HEADING
            } else {
                ""
            };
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
