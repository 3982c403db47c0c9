//! A link can give a plain file of the workspace a second name, under which some program obeys it.

use crate::Workspace;
use anyhow::Result;
use std::path::{Path, PathBuf};
use tasks::on_shared_threads;
use walkdir::WalkDir;

/// This reaches `.agents/skills/NAME/scripts/FILE`.
const MAX_DEPTH: usize = 4;

impl Workspace {
    /// The real paths of what the links in `folders` lead to, as far as that is in this workspace.
    /// A folder that is itself a link counts too.
    pub async fn linked_from(&self, folders: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let workspace = self.share();
        on_shared_threads(move || {
            let mut targets = Vec::new();
            for folder in folders {
                let walk = WalkDir::new(folder).follow_links(true).max_depth(MAX_DEPTH);
                for entry in walk {
                    // A link to a file that is not there yet is an error, which still has its path.
                    let path = entry
                        .as_ref()
                        .map_or_else(|error| error.path(), |entry| Some(entry.path()));
                    targets.extend(path.and_then(|path| workspace.target_of(path)));
                }
            }
            Ok(targets)
        })
        .await
    }

    /// The same for each link in `folder` itself whose name begins with a dot, such as `.bashrc`.
    pub fn linked_from_hidden_names(&self, folder: &Path) -> Vec<PathBuf> {
        let entries = folder.read_dir().into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with('.'))
            .filter_map(|entry| self.target_of(&entry.path()))
            .collect()
    }

    /// The target need not exist: to create it would be as bad as to change it.
    fn target_of(&self, link: &Path) -> Option<PathBuf> {
        let target = link.parent()?.join(link.read_link().ok()?);
        self.inside(target.to_str()?)
            .filter(|real| real != self.root())
    }
}
