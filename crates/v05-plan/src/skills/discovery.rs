//! Finds the skills on the disk. If two skills have the same name, the first one found is used.

use super::file::Skill;
use anyhow::{Result, bail, ensure};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use workspace_files::Workspace;

/// The folders that hold skills, both in the workspace and in the user's home folder.
const PLACES: [&str; 2] = [".agents/skills", ".claude/skills"];
/// How many levels of folders are searched below each place.
const MAX_DEPTH: usize = 4;
/// The search stops after this many folders, so that a huge tree can't make it slow.
const MAX_FOLDERS: usize = 2000;

/// A folder in which to look for skills.
#[derive(Clone)]
pub struct Place {
    pub folder: PathBuf,
    /// The folder that the search must not leave. It is set for the workspace's places, so that a
    /// link in a cloned project can't give access to your other folders.
    boundary: Option<PathBuf>,
}

/// The result of a search for skills.
#[derive(Default)]
pub struct Found {
    pub skills: Vec<Skill>,
    /// Problems to report to the user, such as a skill that could not be read.
    pub warnings: Vec<String>,
    /// The real paths of the folders that have been searched.
    visited: HashSet<PathBuf>,
    /// The targets of the links that were not followed, because they lead out of the workspace.
    outside: Vec<PathBuf>,
}

/// Returns the places to search, in order. The folders that `--skills` has `named` come first, then
/// the workspace's, and then the user's.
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
    // If the workspace is the user's home folder, its places are added only once, as the user's.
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

/// Searches all the `places`. A problem becomes a warning, and never an error.
pub fn search(places: &[Place]) -> Found {
    let mut found = Found::default();
    for place in places {
        found.search(&place.folder, place, 0);
    }
    // A link needs no warning if its target was searched anyway, as part of another place.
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
    /// Loads the skill in `path`, or searches the subfolders if `path` has no `SKILL.md`.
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
        // People link one skills folder to another. Each real folder is searched only once, so a
        // link causes neither a clash of names nor an endless loop.
        if self.visited.len() >= MAX_FOLDERS || !self.visited.insert(folder.root().into()) {
            return;
        }
        // The two `flatten` calls skip anything that can't be read as a folder or as an entry.
        let entries = path.read_dir().into_iter().flatten().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
        // Sorting gives the same index every time, which lets the provider's cache be used.
        names.sort();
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

    /// Adds `skill`, or fails if its name is taken. It warns if the folder has a different name.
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
