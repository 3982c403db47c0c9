//! A *skill* is a set of instructions for one kind of task. The system prompt only lists the
//! skills, and a skill's instructions are loaded when they are needed.
//!
//! * This file: the list, called the *index*, which is sent with every request.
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
use crate::grants::Grants;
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

/// Where a conversation's skills are, and what the model is told about them.
#[derive(Default)]
pub struct Skills {
    places: Vec<discovery::Place>,
    /// How many skills were found when the conversation was opened.
    pub count: usize,
    /// The text for the system prompt, with a line for each of the skills in `listed`.
    pub index: String,
    /// The names of the skills that the model may load and that fit in the index.
    pub listed: Vec<String>,
    /// The most tokens that the system prompt and the active skills may take together.
    pub room: usize,
    /// Problems to report to the user. None of them stops the agent.
    pub warnings: Vec<String>,
}

impl Skills {
    /// Searches for skills, and builds an index that fits a context window of `window` tokens.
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

    /// Works out how much room is left for skills beside the conversation's other `tools`. It also
    /// empties the index if the tool that loads skills is switched off.
    pub fn fit(&mut self, tools: &[ToolSpec], grants: &Grants, window: usize) {
        self.room = activation::room(tools, window);
        if !grants.includes(activation::TOOL) {
            // The model could not load any of the skills, so the index would only waste tokens.
            self.index.clear();
        }
    }

    /// Searches the disk again, so that a skill that was just written or edited is found. The index
    /// is not updated, because the system prompt must not change. The search runs on another
    /// thread, since the folders may be large.
    pub async fn search(&self) -> Result<Found> {
        if !self.places.iter().any(|place| place.folder.exists()) {
            return Ok(Found::default());
        }
        let places = self.places.clone();
        tasks::on_shared_threads(move || Ok(discovery::search(&places))).await
    }

    /// Like `search`, but blocks this thread. It is for the terminal's prompt, because nothing else
    /// runs while that prompt is shown.
    pub fn search_now(&self) -> Found {
        discovery::search(&self.places)
    }

    /// Reads the skill called `name` from the disk.
    pub async fn get(&self, name: &str) -> Result<Skill> {
        let mut found = self.search().await?;
        // If the skill is missing, a warning that mentions its name probably explains why.
        found.warnings.retain(|warning| warning.contains(name));
        let advice = found.warnings.pop().unwrap_or("/skills lists them".into());
        let skill = found.skills.into_iter().find(|skill| skill.name == name);
        skill.with_context(|| format!("there is no skill `{name}`; {advice}"))
    }

    /// Fills `index` and `listed` with the skills that the model may load, up to `max_bytes`.
    fn build_index(&mut self, all: &[Skill], max_bytes: usize) {
        let mut left_out = 0;
        for skill in all.iter().filter(|skill| skill.for_model) {
            let heading = if self.index.is_empty() {
                INDEX_HEADING
            } else {
                ""
            };
            // Each line shows the whole call. If it showed only the name, a small model would see
            // that a skill fits, but not how to load it.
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
