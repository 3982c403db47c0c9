//! List what the agent could know, and load it only when needed.
//!
//! * This file finds the skills and lists them. The list is all that every request pays for.
//! * `activation`: putting a skill's instructions in view, keeping them there, taking them out.
//! * `commands`: the same by hand.
//! * `file`: reading a `SKILL.md`.

pub mod activation;
mod commands;
mod file;
#[cfg(test)]
mod tests;

use anyhow::{Context, Result, ensure};
use common::host::Workspace;
use file::Skill;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const PLACES: [&str; 2] = [".agents/skills", ".claude/skills"];
const MAX_DEPTH: usize = 4;
const MAX_FOLDERS: usize = 2000;
const INDEX_HEADING: &str =
    "\n\nThese skills are not tools. If one fits, first call activate_skill with its name:";

#[derive(Default)]
pub struct Skills {
    pub all: Vec<Skill>,
    /// For the system prompt: a line for each of the skills in `listed`.
    pub index: String,
    pub listed: Vec<String>,
    /// What the user should know. None of it stops the agent.
    pub warnings: Vec<String>,
    visited: HashSet<PathBuf>,
}

impl Skills {
    /// Of two skills with one name, the first found is used.
    pub fn discover(
        named: &[PathBuf],
        workspace: &Workspace,
        user_home: Option<&Path>,
        max_index_bytes: usize,
    ) -> Result<Self> {
        let mut skills = Self::default();
        for folder in named {
            ensure!(folder.is_dir(), "bad --skills: {} is not a folder", folder.display());
            skills.search(folder, 0);
        }
        for base in [Some(workspace.root()), user_home].into_iter().flatten() {
            PLACES.iter().for_each(|place| skills.search(&base.join(place), 0));
        }
        if skills.visited.len() >= MAX_FOLDERS {
            skills
                .warnings
                .push(format!("Stopped looking for skills after {MAX_FOLDERS} folders."));
        }
        skills.build_index(max_index_bytes);
        Ok(skills)
    }

    pub fn get(&self, name: &str) -> Result<&Skill> {
        let found = self.all.iter().find(|skill| skill.name == name);
        found.with_context(|| format!("there is no skill `{name}`; /skills lists them"))
    }

    fn search(&mut self, path: &Path, depth: usize) {
        // People link one skills folder to another, which must be neither a clash nor a loop.
        let Ok(folder) = Workspace::open(path) else { return };
        if self.visited.len() >= MAX_FOLDERS || !self.visited.insert(folder.root().into()) {
            return;
        }
        let entries = path.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
        names.sort(); // the same index every time, for the cache's sake
        if let Some(name) = names.iter().find(|name| name.eq_ignore_ascii_case("SKILL.md")) {
            let path = path.join(name);
            if let Err(error) = Skill::load(&path, folder).and_then(|skill| self.add(skill)) {
                self.warnings.push(format!("Skipped {}: {error:#}", path.display()));
            }
        } else if depth < MAX_DEPTH {
            names.retain(|name| name != ".git" && name != "node_modules");
            names.iter().for_each(|name| self.search(&path.join(name), depth + 1));
        }
    }

    fn add(&mut self, skill: Skill) -> Result<()> {
        let (name, folder) = (&skill.name, skill.folder.root());
        if let Ok(first) = self.get(name) {
            anyhow::bail!("its name, {name}, clashes with {}", first.folder.root().display());
        }
        if !folder.ends_with(name) {
            self.warnings.push(format!("The skill in {} is called {name}.", folder.display()));
        }
        self.all.push(skill);
        Ok(())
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
