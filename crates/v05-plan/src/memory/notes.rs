//! Sends the relevant project notes with a message. `store::notes` keeps them.

use crate::store::session::Session;
use anyhow::Result;
use common::{Kind, Message};
use std::collections::HashSet;

/// Adds the relevant project notes to `message`, except those that the model can already see.
pub async fn recall(message: &mut Message, session: &Session) -> Result<()> {
    // Only parts of the kind `Notes` are searched. So a file or a page that quotes a note can't
    // prevent that note from being sent.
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
