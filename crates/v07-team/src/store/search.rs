//! Finding what was said, in any session of this workspace.

use super::Store;
use anyhow::Result;
use common::{Message, Role, ToolCall};
use database::search;
use text::one_line;

impl Store {
    /// A common word takes long to find if nearly all its matches are in other workspaces. That is
    /// the usual case for a guest, whose search therefore gets a thread of its own.
    pub async fn search_messages(&self, words: &str, current: &str) -> Result<Vec<String>> {
        if self.profile.is_empty() {
            return self.best_matches(words, current);
        }
        let Store { workspace, profile, is_one_off, .. } = self.clone();
        let words = words.to_owned();
        let current = current.to_owned();
        let search =
            move |db| Store { db, workspace, profile, is_one_off }.best_matches(&words, &current);
        self.db.read_in_background(search).await
    }

    /// A line for each of the best matches. Only the newest 300 are ranked, so that a common word
    /// stays quick in a large store.
    fn best_matches(&self, words: &str, current: &str) -> Result<Vec<String>> {
        let sql = "
            WITH newest AS (
                SELECT m.id FROM message_index(?1) i CROSS JOIN messages m ON m.id = i.rowid
                CROSS JOIN sessions s ON s.id = m.session WHERE s.workspace = ?2
                ORDER BY i.rowid DESC LIMIT 300
            ), question AS (
                SELECT id FROM messages WHERE session = ?3 AND json ->> 'role' = 'user'
                ORDER BY id DESC LIMIT 1
            )
            SELECT m.id, format('[%s, session %s, %s] %s', date(created, 'unixepoch', 'localtime'),
                session, json ->> 'role', snippet(message_index, 0, '', '', '…', 64))
            FROM message_index(?1) i CROSS JOIN messages m ON m.id = i.rowid
            CROSS JOIN sessions s ON s.id = m.session
            WHERE i.rowid >= (SELECT min(id) FROM newest) AND s.workspace = ?2
                AND m.id NOT IN question
            ORDER BY rank LIMIT 8";
        let found: Vec<String> =
            search::find(words, 8, |query| self.db.rows(sql, (query, &self.workspace, current)))?;
        Ok(found.iter().map(|hit| one_line(&search::readable(hit), 500)).collect())
    }
}

/// What to index of a reply or a result that follows `view`. Searches are left out, or each would
/// find the ones before it.
pub fn searchable(message: &Message, view: &[Message]) -> String {
    let is_search = |call: &ToolCall| ["session_search", "memory_search"].contains(&&*call.name);
    let asked = view.iter().rfind(|it| it.role != Role::Tool).map_or(&[][..], |it| &it.calls);
    let answers_a_search = asked.iter().any(|call| call.id == message.call_id && is_search(call));
    if answers_a_search || message.calls.iter().any(is_search) {
        return String::new();
    }
    let mut text = message.content.clone();
    for call in &message.calls {
        text += &format!("\n{}", call.argument_text());
    }
    text
}
