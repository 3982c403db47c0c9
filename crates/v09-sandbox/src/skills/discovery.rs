//! Where skills are looked for. Of two with one name, the first found is used.

use super::file::Skill;
use anyhow::{Result, bail, ensure};
use common::host::Workspace;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

const PLACES: [&str; 2] = [".agents/skills", ".claude/skills"];
const MAX_DEPTH: usize = 4;
const MAX_FOLDERS: usize = 2000;

#[derive(Default)]
pub struct Found {
    pub skills: Vec<Skill>,
    pub warnings: Vec<String>,
    visited: HashSet<PathBuf>,
}

pub fn places(
    named: &[PathBuf],
    workspace: &Workspace,
    user_home: Option<&Path>,
) -> Result<Vec<PathBuf>> {
    for folder in named {
        ensure!(folder.is_dir(), "bad --skills: {} is not a folder", folder.display());
    }
    let bases = [Some(workspace.root()), user_home].into_iter().flatten();
    let usual = bases.flat_map(|base| PLACES.map(|place| base.join(place)));
    Ok(named.iter().cloned().chain(usual).collect())
}

pub fn search(places: &[PathBuf]) -> Found {
    let mut found = Found::default();
    for place in places {
        found.search(place, 0);
    }
    if found.visited.len() >= MAX_FOLDERS {
        found.warnings.push(format!("Stopped looking for skills after {MAX_FOLDERS} folders."));
    }
    found
}

impl Found {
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
        if let Some(first) = self.skills.iter().find(|it| it.name == *name) {
            bail!("its name, {name}, clashes with {}", first.folder.root().display());
        }
        if !folder.ends_with(name) {
            self.warnings.push(format!("The skill in {} is called {name}.", folder.display()));
        }
        self.skills.push(skill);
        Ok(())
    }
}
