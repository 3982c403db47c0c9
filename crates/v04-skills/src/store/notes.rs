//! Facts that outlive a conversation. There are three tiers, by how long a fact stays true:
//!
//! * Working memory is the `Turn`. It ends with the turn, and is not stored.
//! * Profile notes are about the user, and enter the system prompt when a session starts.
//! * Project notes are about the workspace. The most relevant come with each message, because
//!   changing the system prompt would throw away the provider's cache.

use super::Store;
use anyhow::{Context, Result, bail, ensure};
use database::search;
use std::collections::HashSet;

const MAX_NOTE_CHARS: usize = 500;
/// For the profile, and again for the project notes that come with one message.
const MAX_PROMPT_BYTES: usize = 3000;
const RECALLED: std::ops::RangeInclusive<usize> = 3..=5;
const NO_MATCH: &str = "No note has those words. The newest are:";
const TO_CORRECT: &str =
    "If the user's message changes one of these, call memory_save with its number as `replaces`.";

/// A note that is not stored yet.
#[derive(Clone)]
pub struct NewNote {
    pub text: String,
    pub is_profile: bool,
    pub reason: String,
    pub session: String,
    pub replaces: Option<i64>,
}

impl Store {
    /// Refuses what should not be saved, and otherwise shows exactly what would be.
    pub fn preview_note(&self, new: &NewNote) -> Result<String> {
        let NewNote { text, reason, .. } = new;
        ensure!(!gist(text).is_empty(), "not saved: `text` is empty.");
        ensure!(
            !reason.is_empty(),
            "not saved: give the `reason` why this will stay true."
        );
        ensure!(
            [text, reason]
                .iter()
                .all(|it| it.chars().count() <= MAX_NOTE_CHARS),
            "not saved: `text` and `reason` may have {MAX_NOTE_CHARS} characters each. Shorten it."
        );
        // The note that is replaced may have the same gist, so long as something changes.
        let same: Vec<(i64,)> = self.db.rows(
            "SELECT id FROM notes WHERE workspace IN (?5, ?1) AND gist = ?2
             AND (id IS NOT ?3 OR workspace = ?1 AND text = ?4)",
            (
                self.home_of(new),
                gist(text),
                new.replaces,
                text,
                &self.profile_key(),
            ),
        )?;
        if let Some((id,)) = same.first() {
            bail!("not saved: note {id} already says this. Nothing more to do.");
        }
        let old = new.replaces.map(|id| self.note(id)).transpose()?;
        let old = old.map_or(String::new(), |old| format!("- {old}\n"));
        let scope = if new.is_profile { "profile" } else { "project" };
        Ok(format!("{scope} note, because: {reason}\n{old}+ {text}"))
    }

    /// Returns the note's id.
    pub fn save_note(&self, new: &NewNote) -> Result<i64> {
        self.db.transaction(|| {
            self.preview_note(new)?; // another process may have been at work while the user read
            // A project note that is saved again for the profile moves there.
            let sql = "DELETE FROM notes WHERE id = ? OR workspace = ? AND gist = ?";
            self.db
                .execute(sql, (new.replaces, &self.workspace, gist(&new.text)))?;
            let id = self.db.insert(
                "INSERT INTO notes (workspace, text, gist, reason, session) VALUES (?, ?, ?, ?, ?)",
                (
                    self.home_of(new),
                    &new.text,
                    gist(&new.text),
                    &new.reason,
                    &new.session,
                ),
            )?;
            let sql = "INSERT INTO note_index (rowid, text) VALUES (?, ?)";
            self.db.execute(sql, (id, search::indexed(&new.text)))?;
            Ok(id)
        })
    }

    /// Returns the note's text.
    pub fn forget_note(&self, id: i64) -> Result<String> {
        let text = self.note(id)?;
        self.db.execute("DELETE FROM notes WHERE id = ?", [id])?;
        Ok(text)
    }

    /// Each note's id, its text, and where it came from.
    pub fn notes(&self) -> Result<Vec<(i64, String, String)>> {
        self.db.rows(
            "SELECT id, text, format('%s, %s, from session %s', iif(workspace = ?1, 'profile',
                'project'), date(created, 'unixepoch', 'localtime'), session)
             FROM notes WHERE workspace IN (?1, ?2) ORDER BY workspace = ?2, id",
            [&self.profile_key(), &self.workspace],
        )
    }

    pub fn search_notes(&self, words: &str) -> Result<Vec<String>> {
        let hits = self.matching_notes(words, [&self.profile_key(), &self.workspace], 8)?;
        // "Which city?" shares no word with "Lives in Ghent", so a miss brings the newest.
        let newest = [
            self.newest_notes(&self.profile_key(), 3)?,
            self.newest_notes(&self.workspace, 3)?,
        ]
        .concat();
        if hits.is_empty() && !newest.is_empty() {
            return Ok([vec![NO_MATCH.to_owned()], newest].concat());
        }
        Ok(hits)
    }

    /// The profile's part of the system prompt.
    pub fn profile(&self) -> Result<String> {
        let all = self.newest_notes(&self.profile_key(), 200)?;
        let shown = within_share(&all);
        let more = if shown.len() < all.len() {
            "\nmemory_search finds older notes."
        } else {
            ""
        };
        Ok(match shown {
            [] => String::new(),
            _ => format!(
                "\n\nNotes about the user:\n{}{more}\n{TO_CORRECT}",
                shown.join("\n")
            ),
        })
    }

    /// The project notes to send with `text`: the best matches, made up with the newest, less
    /// those that are `in_view` already.
    pub fn recall(&self, text: &str, in_view: &HashSet<String>) -> Result<Option<String>> {
        let mut notes = self.matching_notes(text, [&self.workspace; 2], *RECALLED.end())?;
        for note in self.newest_notes(&self.workspace, *RECALLED.start() as u32)? {
            if notes.len() < *RECALLED.start() && !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes.retain(|note| !in_view.contains(note));
        let notes = within_share(&notes).join("\n");
        Ok((!notes.is_empty()).then(|| format!("Notes about this project:\n{notes}")))
    }

    fn matching_notes(&self, words: &str, homes: [&str; 2], limit: usize) -> Result<Vec<String>> {
        let sql = "SELECT id, format('- (note %d) %s', id, notes.text)
            FROM note_index(?) i CROSS JOIN notes ON id = i.rowid
            WHERE workspace IN (?, ?) ORDER BY rank LIMIT 8";
        search::find(words, limit, |query| {
            self.db.rows(sql, (query, homes[0], homes[1]))
        })
    }

    fn newest_notes(&self, home: &str, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT format('- (note %d) %s', id, text) FROM notes WHERE workspace = ?
            ORDER BY id DESC LIMIT ?";
        Ok(self
            .db
            .rows(sql, (home, limit))?
            .into_iter()
            .map(|(line,)| line)
            .collect())
    }

    fn note(&self, id: i64) -> Result<String> {
        let sql = "SELECT text || iif(workspace = ?2, ' (profile)', '') FROM notes
            WHERE id = ?1 AND workspace IN (?2, ?3)";
        let mut rows = self
            .db
            .rows(sql, (id, &self.profile_key(), &self.workspace))?;
        let (text,) = rows
            .pop()
            .with_context(|| format!("there is no note {id} here; check its number"))?;
        Ok(text)
    }

    /// What goes in the note's `workspace` column.
    fn home_of(&self, new: &NewNote) -> String {
        if new.is_profile {
            self.profile_key()
        } else {
            self.workspace.clone()
        }
    }
}

/// Case, spacing and the full stop don't make a fact new.
fn gist(text: &str) -> String {
    text.to_lowercase()
        .trim_end_matches(['.', '。', '!', '！'])
        .split_whitespace()
        .collect()
}

/// As many of the first notes as fit in `MAX_PROMPT_BYTES`.
fn within_share(notes: &[String]) -> &[String] {
    let mut bytes = 0;
    let fitting = notes.iter().take_while(|note| {
        bytes += note.len() + 1;
        bytes <= MAX_PROMPT_BYTES
    });
    &notes[..fitting.count()]
}
