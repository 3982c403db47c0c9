//! The paths that the user's rules restrict. They are kept for the whole process, as the agent's own
//! files are, so that every way to a file meets them: a tool, an attachment, a checkpoint, a sandbox.

use crate::paths::follow;
use anyhow::{Result, anyhow};
use globset::{GlobBuilder, GlobSet};
use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// A pattern such as `secrets/**` or `**/*.pem`. What matches a folder matches all that is in it.
#[derive(Clone, Debug)]
pub struct PathPattern {
    globs: GlobSet,
    /// The one real path that it names, if it has no wildcard.
    pub only_path: Option<PathBuf>,
}

impl PathPattern {
    /// `pattern` starts at `folder`, unless it is absolute. A pattern that forbids should ignore
    /// case, as many disks do, and should hold for where a link in it leads. One that allows must
    /// not, so that a link can't widen it.
    pub fn new(folder: &Path, pattern: &str, is_for_forbidding: bool) -> Result<Self> {
        let mut base = folder.to_owned();
        let mut wild = Vec::new();
        for part in Path::new(pattern).components() {
            let name = part.as_os_str().to_string_lossy();
            if !wild.is_empty() || name.contains(['*', '?', '[', '{']) {
                wild.push(name);
            } else if part == Component::ParentDir {
                base.pop();
            } else if part != Component::CurDir {
                base.push(part);
            }
        }
        wild.pop_if(|last| last == "**");
        let real = follow(Path::new(""), &base)
            .filter(|_| is_for_forbidding)
            .unwrap_or(base.clone());

        let mut globs = Vec::new();
        for start in BTreeSet::from([&base, &real]) {
            let start = start
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/");
            let mut glob = globset::escape(start.trim_end_matches('/'));
            for name in &wild {
                glob = format!("{glob}/{name}");
            }
            for glob in [format!("{glob}/**"), glob] {
                let mut builder = GlobBuilder::new(&glob);
                builder
                    .literal_separator(true)
                    .case_insensitive(is_for_forbidding);
                globs.push(
                    builder
                        .build()
                        .map_err(|error| anyhow!("{}", error.kind()))?,
                );
            }
        }
        Ok(Self {
            globs: GlobSet::new(globs)?,
            only_path: wild.is_empty().then_some(real),
        })
    }

    /// `path` is absolute.
    pub fn matches(&self, path: &Path) -> bool {
        self.globs.is_match(path)
    }
}

#[derive(Default)]
pub struct Restricted {
    /// Nothing may read or change these.
    pub off_limits: Vec<PathPattern>,
    /// These count as secret places, so only a person's yes gets one.
    pub secret: Vec<PathPattern>,
    /// No confined command may change these.
    pub read_only: Vec<PathPattern>,
}

impl Restricted {
    /// Those of the workspace at `root`. Any other folder, such as a skill's, gets those of the
    /// first workspace.
    pub fn of(root: &Path) -> Arc<Self> {
        let all = by_workspace();
        let own = all.iter().find(|(workspace, _)| workspace == root);
        own.or(all.first())
            .map(|(_, it)| it.clone())
            .unwrap_or_default()
    }

    /// Makes these hold in the workspace at `root`, in place of any earlier ones.
    pub fn apply_in(self, root: &Path) {
        let mut all = by_workspace();
        let is_empty = !self.hides_anything() && self.read_only.is_empty();
        match all.iter_mut().find(|(workspace, _)| workspace == root) {
            Some((_, earlier)) => *earlier = self.into(),
            None if is_empty => {}
            None => all.push((root.into(), self.into())),
        }
    }

    pub fn is_off_limits(&self, path: &Path) -> bool {
        self.off_limits.iter().any(|it| it.matches(path))
    }

    pub fn is_secret(&self, path: &Path) -> bool {
        self.secret.iter().any(|it| it.matches(path))
    }

    pub fn is_read_only(&self, path: &Path) -> bool {
        self.read_only.iter().any(|it| it.matches(path))
    }

    pub fn hides(&self, path: &Path) -> bool {
        self.is_off_limits(path) || self.is_secret(path)
    }

    pub fn hides_anything(&self) -> bool {
        !self.off_limits.is_empty() || !self.secret.is_empty()
    }

    /// The hidden paths that can be known without a search.
    pub fn named_paths(&self) -> Vec<PathBuf> {
        let patterns = self.off_limits.iter().chain(&self.secret);
        patterns.filter_map(|it| it.only_path.clone()).collect()
    }
}

fn by_workspace() -> MutexGuard<'static, Vec<(PathBuf, Arc<Restricted>)>> {
    static ALL: Mutex<Vec<(PathBuf, Arc<Restricted>)>> = Mutex::new(Vec::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(unix)]
#[test]
fn a_pattern_covers_what_it_names_and_all_that_is_in_it() {
    let table = [
        ("secrets/**", "/w [1]/secrets", true),
        ("./secrets/", "/w [1]/Secrets/a/b", true),
        ("secrets/**", "/w [1]/secrets2/a", false),
        ("secrets/**", "/w [1]/a/secrets/b", false),
        ("**/*.pem", "/w [1]/a.pem", true),
        ("src/*.rs", "/w [1]/src/a/b.rs", false),
        ("../other/*", "/other/a", true),
        ("/data/**", "/data/a", true),
    ];
    for (pattern, path, expected) in table {
        let pattern = PathPattern::new(Path::new("/w [1]"), pattern, true).unwrap();
        assert_eq!(pattern.matches(Path::new(path)), expected, "{path}");
    }
}
