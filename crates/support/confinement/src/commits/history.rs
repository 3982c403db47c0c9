//! A file that a rule hides may also be in git's history, where `git show` would find it. A command
//! then gets other objects: a copy of the real ones, with a line of comment for each such content.

use super::checks::id_of;
use super::plumbing::{Git, private_folder};
use super::state::{State, changes_in, range};
use crate::policy::Access;
use crate::setup::Mount;
use anyhow::{Context, Result};
use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;
use tempfile::TempDir;

const STAND_IN: &str = "# The sandbox hides this file, because of one of the user's rules.\n";
/// Where our git finds the copy.
const PLACE: &str = "/dev/copy";

/// It is kept between commands, so that only what is new has to be searched and copied.
#[derive(Default)]
pub struct History {
    /// The repository as it was when it was last searched.
    searched: State,
    /// The contents that a hidden path has ever had.
    found: BTreeSet<String>,
    /// Those of them that get a stand-in.
    pub unreadable: BTreeSet<String>,
    copy: Option<TempDir>,
    copied: HashSet<String>,
}

impl History {
    /// Returns the folder of objects that a command may read, unless that is the real one.
    pub fn objects(&mut self, real: &Git) -> Result<Option<PathBuf>> {
        if self.update(real).is_err() {
            // What we can't search, we don't show. The next command tries again.
            *self = Self {
                copy: Some(private_folder()?),
                ..Self::default()
            };
        }
        Ok(self.copy.as_ref().map(|copy| copy.path().to_owned()))
    }

    fn update(&mut self, real: &Git) -> Result<()> {
        let now = State::read(real)?;
        if now == self.searched {
            return Ok(());
        }
        let is_hidden = |path| {
            real.protections
                .restricted
                .hides(&real.repository.top.join(path))
        };
        let changes = changes_in(real, now.tips(), &self.searched.tips())?;
        let hidden = changes
            .iter()
            .chain(&now.index)
            .filter(|entry| is_hidden(&entry.path));
        let contents = hidden.filter(|entry| entry.mode.starts_with("100"));
        self.found.extend(contents.map(|entry| entry.id.clone()));

        // An empty file, or one that has a twin in plain sight, has nothing to hide. With a stand-in,
        // a checkout would damage the twin.
        let mut unreadable = self.found.clone();
        unreadable.retain(|id| *id != id_of(b"", id.len()));
        for entry in now.index.iter().filter(|entry| !is_hidden(&entry.path)) {
            unreadable.remove(&entry.id);
        }
        if unreadable != self.unreadable || unreadable.is_empty() {
            self.copy = None;
            self.copied.clear();
        }
        self.unreadable = unreadable;
        if !self.unreadable.is_empty() {
            self.copy_new_objects(real, &now)?;
        }
        self.searched = now;
        Ok(())
    }

    fn copy_new_objects(&mut self, real: &Git, now: &State) -> Result<()> {
        let is_new = self.copied.is_empty();
        if is_new {
            self.copy = Some(private_folder()?);
        }
        let folder = self.copy.as_ref().context("there is no copy")?.path();
        std::fs::create_dir_all(folder.join("pack"))?;
        let mut git = real.clone();
        git.mounts.push(Mount::new(folder, PLACE, Access::Write));

        let known = if is_new {
            BTreeSet::new()
        } else {
            self.searched.tips()
        };
        let list = "git rev-list --objects --no-object-names --indexed-objects --stdin";
        let mut ids = real.lines(list, range(now.tips(), &known))?;
        ids.retain(|id| !self.unreadable.contains(id) && self.copied.insert(id.clone()));
        if !ids.is_empty() {
            // Git makes a pack among the objects that it reads, which may be on another disk.
            let script = format!(
                "git pack-objects -q --stdout | GIT_OBJECT_DIRECTORY={PLACE} git index-pack --stdin"
            );
            git.run(&script, ids.join("\n") + "\n")?;
        }
        if is_new {
            // Git finds a loose object by its file's name, and seldom checks that against its content.
            let script = format!("GIT_OBJECT_DIRECTORY={PLACE} git hash-object -w --stdin");
            let stand_in = git.lines(&script, STAND_IN)?.concat();
            let file_of = |id: &str| Some(folder.join(id.get(..2)?).join(id.get(2..)?));
            let source = file_of(&stand_in).context("git gave no id")?;
            for file in self.unreadable.iter().filter_map(|id| file_of(id)) {
                std::fs::create_dir_all(file.with_file_name(""))?;
                std::fs::copy(&source, file)?;
            }
        }
        Ok(())
    }
}
