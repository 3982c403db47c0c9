//! The part of a workspace that a scan looks at.

use crate::entry;
use serde::{Deserialize, Serialize};
use workspace_files::Change;

/// What a piece of work may change.
#[derive(Clone, Deserialize, PartialEq, Serialize)]
pub enum Scope {
    /// By its path from the workspace, with the hash of what it is to hold if that is known.
    File {
        path: String,
        hash: Option<String>,
    },
    Workspace,
}

impl Scope {
    pub fn of(change: &Change) -> Self {
        Self::File {
            path: change.path().to_owned(),
            hash: Some(entry::hash(change.new_content())),
        }
    }
}
