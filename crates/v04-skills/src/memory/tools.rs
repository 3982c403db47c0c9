//! The model's way to memory. A wrong note misleads every later session, so saving is a write:
//! the user reads the exact text first.

use super::notes::Draft;
use crate::registry::{Action, Registry, Risk, Tool};
use crate::turn::Turn;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;
use text::one_line;

pub fn register(registry: &mut Registry) -> Result<()> {
    registry.add(Tool::new("memory_save", Risk::Write, memory_save))?;
    registry.add(Tool::read("memory_search", memory_search))?;
    registry.add(Tool::read("session_search", session_search))
}

/// Save a note for later conversations. Use it only for a lasting fact or preference.
#[derive(Deserialize, JsonSchema)]
struct MemorySave {
    /// A full sentence that is clear on its own
    text: String,
    /// profile: about the user, or how they like things done; project: about this folder
    scope: Scope,
    /// Why it will stay true
    reason: String,
    /// Number of the note that this corrects, if any
    replaces: Option<i64>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Profile,
    Project,
}

async fn memory_save(args: MemorySave, turn: &Turn<'_>) -> Result<Action> {
    let session = &turn.state.history;
    let draft = Draft {
        text: one_line(&args.text, usize::MAX),
        is_profile: args.scope == Scope::Profile,
        reason: one_line(&args.reason, usize::MAX),
        session: session.id.clone(),
        replaces: args.replaces.filter(|id| *id != 0), // some models send 0 for "none"
    };
    Ok(Action::new(&session.store.preview_note(&draft)?, async move |turn| {
        Ok(format!("Saved as note {}.", turn.state.history.store.save_note(&draft)?))
    }))
}

/// Search saved notes. Use it to recall a fact about the user or the project.
#[derive(Deserialize, JsonSchema)]
struct MemorySearch {
    query: String,
}

async fn memory_search(args: MemorySearch, turn: &Turn<'_>) -> Result<String> {
    Ok(list(turn.state.history.store.search_notes(&args.query)?))
}

/// Search past conversations. Use it for something said earlier that you no longer see.
#[derive(Deserialize, JsonSchema)]
struct SessionSearch {
    query: String,
}

async fn session_search(args: SessionSearch, turn: &Turn<'_>) -> Result<String> {
    let session = &turn.state.history;
    Ok(list(session.store.search_messages(&args.query, &session.id)?))
}

fn list(hits: Vec<String>) -> String {
    if hits.is_empty() { "Nothing found. Try other words.".into() } else { hits.join("\n") }
}
