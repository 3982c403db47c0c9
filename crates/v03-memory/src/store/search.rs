//! Searches the messages of all the sessions in this workspace.

use super::Store;
use anyhow::Result;
use common::{Message, Role, ToolCall};
use database::search;
use text::one_line;

impl Store {
    /// Returns a line for each of the messages that best match `words`. `current` is the id of the
    /// session that is searching. Only the newest 300 matches are ranked, so that a search for a
    /// common word stays quick in a large store.
    pub fn search_messages(&self, words: &str, current: &str) -> Result<Vec<String>> {
        // `message_index(?1)` searches SQLite's full-text index, and `rank` puts the best match
        // first. `newest` holds the newest 300 matches. `question` is the user's latest message,
        // which is left out because it probably contains the same words. `CROSS JOIN` makes SQLite
        // read the tables in the order written, so that it starts from the index.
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
        // `find` runs the SQL with looser and looser queries, until it has enough rows.
        let found: Vec<String> = search::find(words, 8, |query| {
            self.db.rows(sql, (query, &self.workspace, current))
        })?;
        Ok(found
            .iter()
            .map(|hit| one_line(&search::readable(hit), 500))
            .collect())
    }
}

/// Returns the text to put in the search index for `message`. `view` holds the messages before it.
pub fn searchable(message: &Message, view: &[Message]) -> String {
    match message.role {
        Role::System => return String::new(),
        Role::User => return message.main_text().to_owned(),
        Role::Assistant | Role::Tool => {}
    }
    // Searches and their results are not indexed, or each search would find the earlier searches.
    let is_search = |call: &ToolCall| ["session_search", "memory_search"].contains(&&*call.name);
    // A result holds only the id of its call, so the tool's name is looked up in the last reply.
    let is_this_search = |call: &ToolCall| call.id == message.call_id && is_search(call);
    let last_reply = view.iter().rfind(|earlier| earlier.role != Role::Tool);
    let answers_a_search = last_reply.is_some_and(|reply| reply.calls.iter().any(is_this_search));
    if answers_a_search || message.calls.iter().any(is_search) {
        return String::new();
    }
    let mut text = message.text().into_owned();
    for call in &message.calls {
        text += &format!("\n{}", call.argument_text());
    }
    text
}
