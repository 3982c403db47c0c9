//! The scan that the next one is compared with. The database has it, but to read 20,000 entries from
//! there takes as long as to scan them. So a turn keeps its own, until another turn takes one.

use crate::entry::{Difference, Files};
use crate::scope::Scope;
use crate::tables::Tables;
use crate::turn::{OpenTurn, Turn};
use anyhow::Result;
use std::path::Path;

pub struct LastScan {
    /// The entries within the scope.
    pub files: Files,
    /// The turn's entries for the whole workspace, if it has them and the scope is only one file.
    whole: Option<Files>,
}

impl LastScan {
    /// The turn has none until `put_back`, so a scan that fails leaves it nothing that is stale.
    pub fn take(
        tables: &Tables,
        root: &Path,
        scope: &Scope,
        turn: &Turn,
        open_turn: &OpenTurn,
    ) -> Result<Self> {
        let mut whole = open_turn.held().last_scan.take();
        if !tables.has_the_last_scan(&turn.id)? {
            whole = None;
        }
        match whole {
            Some(files) if *scope == Scope::Workspace => Ok(Self { files, whole: None }),
            whole => Ok(Self {
                files: tables.files(root, scope)?,
                whole,
            }),
        }
    }

    /// Call once the database has the `updates` too.
    pub fn put_back(self, updates: Vec<Difference>, scope: &Scope, open_turn: &OpenTurn) {
        let whole = if *scope == Scope::Workspace {
            Some(self.files)
        } else {
            self.whole
        };
        let Some(mut whole) = whole else { return };
        for Difference { path, after, .. } in updates {
            match after {
                Some(entry) => whole.insert(path, entry),
                None => whole.remove(&path),
            };
        }
        open_turn.held().last_scan = Some(whole);
    }
}
