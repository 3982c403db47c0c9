//! Stores notes, which are facts that outlive a conversation. The agent has three kinds of memory:
//!
//! * Working memory is the `Turn`. It ends with the turn, and is not stored.
//! * Profile notes are about the user, and enter the system prompt when a session starts.
//! * Project notes are about the workspace. The most relevant come with each message, because
//!   changing the system prompt would make the provider's cache useless.

use super::Store;
use anyhow::{Context, Result, bail, ensure};
use database::search;
use std::collections::HashSet;

const MAX_NOTE_CHARS: usize = 500;
/// The most that the profile notes may take of the system prompt. The project notes that come with
/// one message have the same limit.
const MAX_PROMPT_BYTES: usize = 3000;
/// How many project notes `recall` chooses: at most 5 matches, and at least 3 notes if there are
/// that many.
const RECALLED: std::ops::RangeInclusive<usize> = 3..=5;
/// The heading for the newest notes, when a search has matched none.
const NO_MATCH: &str = "No note has those words. The newest are:";
/// Follows the profile notes, to tell the model how to correct one.
const TO_CORRECT: &str =
    "If the user's message changes one of these, save a note that `replaces` its number.";

/// A note that is not stored yet.
#[derive(Clone)]
pub struct NewNote {
    pub text: String,
    /// Whether the note is about the user. Otherwise it is about the project.
    pub is_profile: bool,
    /// Why the note holds. It may be empty.
    pub reason: String,
    /// The id of the session in which the note was written.
    pub session: String,
    /// The id of the note that this one corrects. That note is deleted when this one is saved.
    pub replaces: Option<i64>,
}

impl Store {
    /// Returns the preview that shows the user exactly what would be saved. Fails if the note is
    /// empty, is too long, or repeats a stored note.
    pub fn preview_note(&self, new: &NewNote) -> Result<String> {
        let NewNote { text, reason, .. } = new;
        ensure!(!gist(text).is_empty(), "not saved: `text` is empty.");
        ensure!(
            [text, reason]
                .iter()
                .all(|it| it.chars().count() <= MAX_NOTE_CHARS),
            "not saved: `text` and `reason` may have {MAX_NOTE_CHARS} characters each. Shorten it."
        );
        // Look for a note with the same gist, in the profile (`?5`) or where the new note will go
        // (`?1`). The note that is being replaced (`?3`) counts only if neither its place nor its
        // text would change.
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
        // `transpose` turns an `Option<Result>` into a `Result<Option>`, so that `?` can be used.
        let old = new.replaces.map(|id| self.note(id)).transpose()?;
        let old = old.map_or(String::new(), |old| format!("- {old}\n"));
        let scope = if new.is_profile { "profile" } else { "project" };
        let because = if reason.is_empty() { "" } else { ", because: " };
        Ok(format!("{scope} note{because}{reason}\n{old}+ {text}"))
    }

    /// Stores the note, and deletes any note that it replaces. Returns the new note's id, and the
    /// text of the old one.
    pub fn save_note(&self, new: &NewNote) -> Result<(i64, Option<String>)> {
        self.db.transaction(|| {
            // Check again, because another process may have changed the notes since the preview.
            self.preview_note(new)?;
            let replaced = new.replaces.map(|id| self.note(id)).transpose()?;
            // Delete the replaced note, and any project note with the same gist. So a project note
            // that is saved again as a profile note moves to the profile.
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
            Ok((id, replaced))
        })
    }

    /// Deletes a note, and returns its text.
    pub fn forget_note(&self, id: i64) -> Result<String> {
        let text = self.note(id)?;
        self.db.execute("DELETE FROM notes WHERE id = ?", [id])?;
        Ok(text)
    }

    /// Returns the id, the text and the origin of each note. The profile notes come first, and then
    /// the notes of this workspace.
    pub fn notes(&self) -> Result<Vec<(i64, String, String)>> {
        self.db.rows(
            "SELECT id, text, format('%s, %s, from session %s', iif(workspace = ?1, 'profile',
                'project'), date(created, 'unixepoch', 'localtime'), session)
             FROM notes WHERE workspace IN (?1, ?2) ORDER BY workspace = ?2, id",
            [&self.profile_key(), &self.workspace],
        )
    }

    /// Returns a line for each profile or project note that best matches `words`.
    pub fn search_notes(&self, words: &str) -> Result<Vec<String>> {
        let hits = self.matching_notes(words, [&self.profile_key(), &self.workspace], 8)?;
        // "Which city?" shares no word with "Lives in Ghent". So if nothing matches, the newest
        // notes are returned instead.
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

    /// Returns the profile notes as text for the system prompt. If not all fit, the newest are
    /// kept.
    pub fn profile(&self) -> Result<String> {
        let all = self.newest_notes(&self.profile_key(), 200)?;
        let shown = within_share(&all);
        let more = if shown.len() < all.len() {
            "\nThere are older notes too."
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

    /// Returns the project notes to send with `text`. They are the best matches, and the newest
    /// notes are added if there are too few. Notes that are already `in_view` are left out.
    pub fn recall(&self, text: &str, in_view: &HashSet<String>) -> Result<Option<String>> {
        let newest = self.newest_notes(&self.workspace, *RECALLED.start() as u32)?;
        if newest.is_empty() {
            return Ok(None);
        }
        let mut notes = self.matching_notes(text, [&self.workspace; 2], *RECALLED.end())?;
        for note in newest {
            if notes.len() < *RECALLED.start() && !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes.retain(|note| !in_view.contains(note));
        let notes = within_share(&notes).join("\n");
        Ok((!notes.is_empty()).then(|| format!("Notes about this project:\n{notes}")))
    }

    /// Returns a line for each note that best matches `words`. Only notes whose `workspace` column
    /// is one of `homes` are searched.
    fn matching_notes(&self, words: &str, homes: [&str; 2], limit: usize) -> Result<Vec<String>> {
        // `note_index(?)` searches the full-text index, and `rank` puts the best match first.
        let sql = "SELECT id, format('- (note %d) %s', id, notes.text)
            FROM note_index(?) i CROSS JOIN notes ON id = i.rowid
            WHERE workspace IN (?, ?) ORDER BY rank LIMIT 8";
        search::find(words, limit, |query| {
            self.db.rows(sql, (query, homes[0], homes[1]))
        })
    }

    /// Returns a line for each of the newest notes whose `workspace` column is `home`.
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

    /// Returns the text of a note, with a label if it is a profile note. Fails unless the note is
    /// in the profile or in this workspace.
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

    /// Returns the value for the note's `workspace` column.
    fn home_of(&self, new: &NewNote) -> String {
        if new.is_profile {
            self.profile_key()
        } else {
            self.workspace.clone()
        }
    }
}

/// Returns the form of a note that is compared to find duplicates. It ignores case, spaces, and
/// full stops or exclamation marks at the end.
fn gist(text: &str) -> String {
    text.to_lowercase()
        .trim_end_matches(['.', '。', '!', '！'])
        .split_whitespace()
        .collect()
}

/// Returns as many of the first notes as fit in `MAX_PROMPT_BYTES`.
fn within_share(notes: &[String]) -> &[String] {
    let mut bytes = 0;
    let fitting = notes.iter().take_while(|note| {
        // Each note needs one more byte for its newline.
        bytes += note.len() + 1;
        bytes <= MAX_PROMPT_BYTES
    });
    &notes[..fitting.count()]
}
