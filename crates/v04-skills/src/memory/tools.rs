//! The tools with which the model saves notes, and searches notes and past conversations.
//!
//! A wrong note would mislead later sessions. So saving counts as a write, and the user is shown
//! the exact text first.

use crate::store::notes::NewNote;
use crate::tool::{Action, ToolContext};
use anyhow::Result;
use common::{Kind, Output};
use schemars::JsonSchema;
use serde::Deserialize;
use text::one_line;

/// Save a note for later conversations, or you will forget. Use it before you answer whenever the
/// user tells you a lasting fact or preference, says what to do from now on, or corrects a note.
#[derive(Deserialize, JsonSchema)]
pub struct MemorySave {
    /// A full sentence that is clear on its own
    text: String,
    /// profile: about the user, or how they like things done; project: about this folder
    scope: Scope,
    /// Number of the note that this corrects, if any
    replaces: Option<i64>,
    /// Omit, unless the user gave one
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Profile,
    Project,
}

/// Prepares to save a note. A note that is empty, too long or a duplicate is refused here, before
/// the user is asked.
pub async fn memory_save(args: MemorySave, context: ToolContext) -> Result<Action> {
    let store = context.session.store;
    let note = NewNote {
        text: one_line(&args.text, usize::MAX),
        is_profile: args.scope == Scope::Profile,
        reason: one_line(&args.reason.unwrap_or_default(), usize::MAX),
        session: context.session.id,
        replaces: args.replaces.filter(|id| *id != 0), // some models send 0 for "none"
    };
    // Each closure runs on the database's thread, so each must own a copy of the note.
    let previewed = note.clone();
    let preview = store
        .run(move |store| store.preview_note(&previewed))
        .await?;
    let work = async move {
        let (id, replaced) = store.run(move |store| store.save_note(&note)).await?;
        Ok(match replaced {
            Some(old) => format!("Saved as note {id}, in place of: {old}"),
            None => format!("Saved as note {id}."),
        })
    };
    Ok(Action::new(&preview, work))
}

/// Search saved notes. Use it to recall a fact about the user or the project.
#[derive(Deserialize, JsonSchema)]
pub struct MemorySearch {
    query: String,
}

pub async fn memory_search(args: MemorySearch, context: ToolContext) -> Result<Output> {
    let store = &context.session.store;
    let notes = store
        .run(move |store| store.search_notes(&args.query))
        .await?;
    Ok(Output::new(Kind::Notes, list(notes)))
}

/// Search past conversations. Use it for something said earlier that you no longer see.
#[derive(Deserialize, JsonSchema)]
pub struct SessionSearch {
    query: String,
}

pub async fn session_search(args: SessionSearch, context: ToolContext) -> Result<String> {
    let current = context.session.id;
    let store = context.session.store;
    let hits = store.run_long_read(move |store| store.search_messages(&args.query, &current));
    Ok(list(hits.await?))
}

/// Puts each hit on a line of its own, or tells the model that there were none.
fn list(hits: Vec<String>) -> String {
    if hits.is_empty() {
        "Nothing found. Try other words.".into()
    } else {
        hits.join("\n")
    }
}
