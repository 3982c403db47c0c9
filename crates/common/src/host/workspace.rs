//! The one folder that file tools may touch.

use anyhow::{Context, Result, anyhow, bail, ensure};
use std::path::{Component, Path, PathBuf};

const MAX_PATH_BYTES: usize = 1024;
/// How many entries are looked at in a search that must be quick.
const QUICK_LOOK_ENTRIES: usize = 5000;

#[derive(Clone, Debug)]
pub struct Workspace {
    root: PathBuf,
}

impl Workspace {
    pub fn open(folder: &Path) -> Result<Self> {
        let root = dunce::canonicalize(folder).ok().filter(|root| root.is_dir());
        Ok(Self { root: root.with_context(|| format!("{} is not a folder", folder.display()))? })
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where `path` really leads, provided that it may be read. It need not exist.
    pub fn resolve(&self, path: &str) -> Result<PathBuf> {
        ensure!(path.len() <= MAX_PATH_BYTES, "that path is too long; give only the file's name");
        let Some(real) = self.follow(path).filter(|real| real.starts_with(&self.root)) else {
            bail!(
                "`{path}` leads outside the workspace. Call the tool again with the path `{}`.",
                self.near_matches(path).first().map_or(file_name(path), String::as_str)
            );
        };
        ensure!(
            !holds_secrets(Path::new(path)) && !holds_secrets(&real),
            "`{path}` may hold secrets, so it is off limits. Ask the user for what you need."
        );
        Ok(real)
    }

    /// The same, provided that it may be changed.
    pub fn resolve_for_writing(&self, path: &str) -> Result<PathBuf> {
        let real = self.resolve(path)?;
        let inside = real.strip_prefix(&self.root)?;
        let in_git = inside.iter().chain(Path::new(path)).any(|part| plain(part) == ".git");
        ensure!(!in_git, "`{path}` is in .git, which only git may change.");
        Ok(real)
    }

    /// The same, provided that it exists.
    pub fn resolve_existing(&self, path: &str) -> Result<PathBuf> {
        let real = self.resolve(path)?;
        if real.exists() {
            return Ok(real);
        }
        Err(match self.near_matches(path).join(", ") {
            near if near.is_empty() => {
                anyhow!("`{path}` does not exist. List the folder to see what does.")
            }
            near => anyhow!("`{path}` does not exist. Did you mean: {near}"),
        })
    }

    /// The first `limit` files that tools may read, as relative paths.
    pub fn files(&self, limit: usize) -> Vec<String> {
        let entries = self.walk(&self.root, None).take(QUICK_LOOK_ENTRIES);
        let files = entries.filter(|it| it.path().is_file() && !holds_secrets(it.path()));
        files.take(limit).map(|entry| self.display(entry.path())).collect()
    }

    /// As tools show a path: relative, with `/` on every system.
    pub(super) fn display(&self, path: &Path) -> String {
        let parts = path.strip_prefix(&self.root).unwrap_or(path).iter();
        parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
    }

    /// Everything under `folder` that .gitignore leaves in, sorted. Links are not followed.
    pub(super) fn walk(
        &self,
        folder: &Path,
        depth: Option<usize>,
    ) -> impl Iterator<Item = ignore::DirEntry> + use<> {
        let mut walk = ignore::WalkBuilder::new(folder);
        walk.hidden(false).require_git(false).max_depth(depth).sort_by_file_name(Ord::cmp);
        // Outside a repository, the ignore files of enclosing folders are about something else.
        walk.parents(
            folder != self.root || self.root.ancestors().any(|it| it.join(".git").exists()),
        );
        walk.filter_entry(|entry| entry.file_name() != ".git").build().flatten()
    }

    /// Follows links a part at a time, so that neither `link/..` nor `missing/../link` slips by.
    /// `None` for a link that leads nowhere: writing through it could create a file anywhere.
    fn follow(&self, path: &str) -> Option<PathBuf> {
        let mut real = self.root.clone();
        for part in Path::new(path).components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => _ = real.pop(),
                Component::Normal(name) if name == "~" && real == self.root => return None,
                Component::Prefix(_) | Component::RootDir => real.push(part),
                Component::Normal(name) => {
                    real.push(name);
                    if real.symlink_metadata().is_ok() {
                        real = dunce::canonicalize(&real).ok()?;
                    }
                }
            }
        }
        Some(real)
    }

    fn near_matches(&self, path: &str) -> Vec<String> {
        let wanted = file_name(path).to_lowercase();
        let entries = self.walk(&self.root, None).skip(1).take(QUICK_LOOK_ENTRIES);
        let mut scored: Vec<(f64, String)> = entries
            .filter(|entry| !holds_secrets(entry.path()))
            .map(|entry| {
                (strsim::jaro(&wanted, &plain(entry.file_name())), self.display(entry.path()))
            })
            .filter(|(likeness, _)| *likeness > 0.75)
            .collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(3).map(|(_, path)| path).collect()
    }
}

pub(super) fn holds_secrets(path: &Path) -> bool {
    let name = plain(path.file_name().unwrap_or_default());
    name == ".env" || name.starts_with(".env.") && name != ".env.example"
}

/// macOS and Windows ignore case, and Windows ignores trailing dots, spaces and `:stream` too.
fn plain(name: &std::ffi::OsStr) -> String {
    let name = name.to_string_lossy().to_lowercase();
    name.split(':').next().unwrap_or_default().trim_end_matches(['.', ' ']).to_owned()
}

fn file_name(path: &str) -> &str {
    Path::new(path).file_name().and_then(|name| name.to_str()).unwrap_or(".")
}
