//! The agents to choose from. They are read once, so the index is the same in every request.

use super::definition::Definition;
use crate::{front_matter, prompt};
use anyhow::{Context, Result, ensure};
use common::host::{Workspace, markdown_files};
use std::path::{Path, PathBuf};

const PLACES: [&str; 2] = [".agents/agents", ".claude/agents"];
const BUILT_IN: [&str; 3] = [
    include_str!("built_in/explorer.md"),
    include_str!("built_in/reviewer.md"),
    include_str!("built_in/worker.md"),
];
const MIN_INDEX_BYTES: usize = 1024;

#[derive(Default)]
pub struct Roster {
    pub definitions: Vec<Definition>,
    /// For the model: a line for each agent, as far as there is room.
    pub index: String,
    /// What the user should know. None of it stops the agent.
    pub warnings: Vec<String>,
}

impl Roster {
    /// Of two agents with one name, the first found is used. Ours come last.
    pub fn discover(
        named: &[PathBuf],
        workspace: &Workspace,
        user_home: Option<&Path>,
        window: usize,
    ) -> Result<Self> {
        for folder in named {
            ensure!(folder.is_dir(), "bad --agents: {} is not a folder", folder.display());
        }
        let bases = [Some(workspace.root()), user_home].into_iter().flatten();
        let usual = bases.flat_map(|base| PLACES.map(|place| base.join(place)));
        let mut roster = Self::default();
        for path in markdown_files(named.iter().cloned().chain(usual), &mut roster.warnings) {
            if let Err(error) = roster.load(&path) {
                roster.warnings.push(format!("Skipped {}: {error:#}", path.display()));
            }
        }
        // These three go to the front, so that a full index still has them.
        for text in BUILT_IN.iter().rev() {
            let mut ours = Definition::parse(text, "")?;
            ours.is_ours = true;
            let theirs = roster.definitions.iter().position(|it| it.is_called(&ours.name));
            let definition = theirs.map_or(ours, |at| roster.definitions.remove(at));
            roster.definitions.insert(0, definition);
        }
        roster.build_index(MIN_INDEX_BYTES.max(prompt::share(window) / 2));
        Ok(roster)
    }

    pub fn get(&self, name: &str) -> Result<&Definition> {
        let definition = self.definitions.iter().find(|it| it.is_called(name));
        let some: Vec<&str> = self.definitions.iter().take(20).map(|it| it.name.as_str()).collect();
        definition.with_context(|| format!("there is no agent `{name}`. Try: {}.", some.join(", ")))
    }

    fn load(&mut self, path: &Path) -> Result<()> {
        let stem = path.file_stem().unwrap_or_default().to_string_lossy();
        let definition = Definition::parse(&front_matter::read(path)?, &stem)?;
        let name = &definition.name;
        ensure!(self.get(name).is_err(), "an earlier agent is called {name} too");
        self.definitions.push(definition);
        Ok(())
    }

    fn build_index(&mut self, max_bytes: usize) {
        self.index = "One of these names:".into();
        let mut left_out = 0;
        for definition in &self.definitions {
            let line = format!("\n- {}: {}", definition.name, definition.description);
            if self.index.len() + line.len() > max_bytes {
                left_out += 1;
            } else {
                self.index += &line;
            }
        }
        if left_out > 0 {
            self.warnings.push(format!(
                "The agent index is full at {max_bytes} bytes, so the model is not told of \
                 {left_out} of them. /agent still runs those."
            ));
        }
    }
}
