//! The commands `/memory` and `/forget`, with which the user lists and deletes notes.

use crate::conversation::Conversation;
use crate::response::Response;
use anyhow::{Context, Result};
use database::STILL_ON_DISK;

impl Conversation {
    pub async fn list_notes(&self) -> Result<Response> {
        let notes = self.state.history.store.run(|store| store.notes()).await?;
        if notes.is_empty() {
            return Ok(Response::text(
                "No notes yet. Ask the agent to remember something.",
            ));
        }
        let rows = notes
            .iter()
            .map(|(id, text, origin)| (id, format!("{text} ({origin})")));
        Ok(Response::table(rows))
    }

    /// Deletes the note with this `number`.
    pub async fn forget(&self, number: &str) -> Result<Response> {
        let id = number
            .parse()
            .ok()
            .context("give a note's number; /memory lists them")?;
        let store = &self.state.history.store;
        let text = store.run(move |store| store.forget_note(id)).await?;
        let caveat = "Sessions that have seen it still hold it; /new starts without.";
        let mut report = format!("Forgot: {text}\n{caveat}");
        // A deleted row's text stays in the database's files until `scrub` removes it.
        if !store.db.scrub("note_index").await? {
            report += &format!("\n{STILL_ON_DISK}");
        }
        Ok(Response::text(report))
    }
}
