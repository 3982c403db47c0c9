//! Finds out which files were changed. This uses the stored results of calls and never what the
//! model says, so it also works after a crash.

use super::session::Session;
use anyhow::Result;
use common::{Kind, Message};
use std::collections::BTreeSet;

impl Session {
    /// Returns how many messages have been stored. After a compaction, the view has fewer.
    pub async fn stored_length(&self) -> Result<usize> {
        let id = self.id.clone();
        let sql = "SELECT count(*) FROM messages WHERE session = ?";
        let mut rows: Vec<(u32,)> = self
            .store
            .run(move |store| store.db.rows(sql, [&id]))
            .await?;
        Ok(rows.pop().map_or(0, |(count,)| count as usize))
    }

    /// Returns the stored messages from position `from` on, even those that are no longer in view.
    pub async fn work_since(&self, from: usize) -> Result<Vec<Message>> {
        let id = self.id.clone();
        self.store
            .run_long_read(move |store| store.work_since(&id, from))
            .await
    }
}

/// Returns the paths that `messages` show to have been written or edited, sorted and without
/// duplicates.
pub fn files_changed(messages: &[Message]) -> Vec<String> {
    let mut files = BTreeSet::new();
    for part in messages.iter().flat_map(|message| &message.parts) {
        if let Kind::Written { path } | Kind::Edited { path } = &part.kind {
            files.insert(path.clone());
        }
    }
    files.into_iter().collect()
}
