//! The model's way to memory. A wrong note misleads every later session, so saving is a write:
//! the user reads the exact text first.

use super::notes::Draft;
use super::sessions::Session;
use crate::registry::{Action, Registry, Risk, Tool};
use anyhow::Result;
use common::text::one_line;
use schemars::JsonSchema;
use serde::Deserialize;

pub fn register(registry: &mut Registry, session: &Session) {
    registry.add(Tool::new("memory_save", Risk::Write, session, memory_save));
    registry.add(Tool::new("memory_search", Risk::Read, session, memory_search));
    registry.add(Tool::new("session_search", Risk::Read, session, session_search));
}

/// Save a note for later conversations. Use it only for a lasting fact or preference.
#[derive(Deserialize, JsonSchema)]
struct MemorySave {
    text: String,
    /// profile: about the user; project: about this folder
    scope: Scope,
    /// Why it will stay true
    reason: String,
    /// Number of an outdated note
    replaces: Option<i64>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Scope {
    Profile,
    Project,
}

fn memory_save(session: Session, args: MemorySave) -> Result<Action> {
    let draft = Draft {
        text: one_line(&args.text, usize::MAX),
        is_profile: args.scope == Scope::Profile,
        reason: one_line(&args.reason, usize::MAX),
        session: session.id(),
        replaces: args.replaces.filter(|id| *id != 0), // some models send 0 for "none"
    };
    Ok(Action::previewed(session.store.preview_note(&draft)?, async move {
        Ok(format!("Saved as note {}.", session.store.save_note(&draft)?))
    }))
}

/// Search saved notes. Use it to recall a fact about the user or the project.
#[derive(Deserialize, JsonSchema)]
struct MemorySearch {
    query: String,
}

fn memory_search(session: Session, args: MemorySearch) -> Result<Action> {
    Ok(Action::new(async move { Ok(list(session.store.search_notes(&args.query)?)) }))
}

/// Search past conversations. Use it for something said earlier that you no longer see.
#[derive(Deserialize, JsonSchema)]
struct SessionSearch {
    query: String,
}

fn session_search(session: Session, args: SessionSearch) -> Result<Action> {
    Ok(Action::new(
        async move { Ok(list(session.store.search_messages(&args.query, &session.id())?)) },
    ))
}

fn list(hits: Vec<String>) -> String {
    if hits.is_empty() { "Nothing found. Try other words.".into() } else { hits.join("\n") }
}
