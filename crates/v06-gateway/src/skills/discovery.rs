//! Where skills are looked for. Of two with one name, the first found is used.

use super::file::Skill;
use anyhow::{Result, bail, ensure};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use workspace_files::Workspace;

const PLACES: [&str; 2] = [".agents/skills", ".claude/skills"];
const MAX_DEPTH: usize = 4;
const MAX_FOLDERS: usize = 2000;

#[derive(Clone)]
pub struct Place {
    pub folder: PathBuf,
    /// The workspace, for one of its places. A clone's link must not open your other folders.
    boundary: Option<PathBuf>,
}

#[derive(Default)]
pub struct Found {
    pub skills: Vec<Skill>,
    pub warnings: Vec<String>,
    visited: HashSet<PathBuf>,
    /// Where the links lead that were not followed.
    outside: Vec<PathBuf>,
}

/// The folders of `--skills` come first, then the workspace's, and then the user's.
pub fn places(
    named: &[PathBuf],
    workspace: &Workspace,
    user_home: Option<&Path>,
) -> Result<Vec<Place>> {
    for folder in named {
        ensure!(
            folder.is_dir(),
            "bad --skills: {} is not a folder",
            folder.display()
        );
    }
    let mut places = Vec::new();
    let mut add = |folder, boundary| places.push(Place { folder, boundary });
    for folder in named {
        add(folder.clone(), None);
    }
    let root = workspace.root();
    let is_at_home = user_home.is_some_and(|home| home == root);
    for place in PLACES.iter().filter(|_| !is_at_home) {
        add(root.join(place), Some(root.to_owned()));
    }
    if let Some(home) = user_home {
        for place in PLACES {
            add(home.join(place), None);
        }
    }
    Ok(places)
}

pub fn search(places: &[Place]) -> Found {
    let mut found = Found::default();
    for place in places {
        found.search(&place.folder, place, 0);
    }
    for folder in found
        .outside
        .iter()
        .filter(|folder| !found.visited.contains(*folder))
    {
        found.warnings.push(format!(
            "A link among the workspace's skills leads out, to {}. To use that, name it with --skills.",
            folder.display()
        ));
    }
    if found.visited.len() >= MAX_FOLDERS {
        found.warnings.push(format!(
            "Stopped looking for skills after {MAX_FOLDERS} folders."
        ));
    }
    found
}

impl Found {
    fn search(&mut self, path: &Path, place: &Place, depth: usize) {
        let Ok(folder) = Workspace::open(path) else {
            return;
        };
        if place
            .boundary
            .as_ref()
            .is_some_and(|it| !folder.root().starts_with(it))
        {
            return self.outside.push(folder.root().into());
        }
        // People link one skills folder to another, which must be neither a clash nor a loop.
        if self.visited.len() >= MAX_FOLDERS || !self.visited.insert(folder.root().into()) {
            return;
        }
        let entries = path.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
        names.sort(); // the same index every time, for the cache's sake
        if let Some(name) = names
            .iter()
            .find(|name| name.eq_ignore_ascii_case("SKILL.md"))
        {
            let path = path.join(name);
            if let Err(error) = Skill::load(&path, folder).and_then(|skill| self.add(skill)) {
                self.warnings
                    .push(format!("Skipped {}: {error:#}", path.display()));
            }
        } else if depth < MAX_DEPTH {
            names.retain(|name| name != ".git" && name != "node_modules");
            for name in &names {
                self.search(&path.join(name), place, depth + 1);
            }
        }
    }

    fn add(&mut self, skill: Skill) -> Result<()> {
        let name = &skill.name;
        let folder = skill.folder.root();
        if let Some(first) = self.skills.iter().find(|it| it.name == *name) {
            bail!(
                "its name, {name}, clashes with {}",
                first.folder.root().display()
            );
        }
        if !folder.ends_with(name) {
            self.warnings.push(format!(
                "The skill in {} is called {name}.",
                folder.display()
            ));
        }
        self.skills.push(skill);
        Ok(())
    }
}
