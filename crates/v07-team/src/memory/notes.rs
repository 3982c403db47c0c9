//! Sends the relevant project notes with a message. `store::notes` keeps them.

use crate::store::session::Session;
use anyhow::Result;
use common::{Kind, Message};
use std::collections::HashSet;

/// Adds to `message` the notes that fit it, unless the model can already see them.
pub async fn recall(message: &mut Message, session: &Session) -> Result<()> {
    // Only our own parts count. A file or a page that quotes a note can't keep it from being sent.
    let mut in_view = HashSet::new();
    for part in session.iter().flat_map(|message| &message.parts) {
        if part.kind == Kind::Notes {
            in_view.extend(part.text.lines().map(str::to_owned));
        }
    }
    let text = message.text().into_owned();
    let notes = session
        .store
        .run(move |store| store.recall(&text, &in_view))
        .await?;
    if let Some(notes) = notes {
        message.add(Kind::Notes, notes);
    }
    Ok(())
}
