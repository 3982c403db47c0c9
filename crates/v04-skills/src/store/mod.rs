//! What is stored. It knows nothing of turns, so everything else can use it.
//!
//! * `session`: every message is stored as it happens.
//! * `archive`: finding a session again.
//! * `search`: finding what was said.
//! * `schema`: the tables.

mod archive;
mod schema;
mod search;
pub mod session;

use anyhow::Result;
use database::Db;
use workspace_files::Workspace;

/// The database that all conversations share, as seen from one workspace.
#[derive(Clone)]
pub struct Store {
    pub db: Db,
    pub workspace: String,
    /// Whether the sessions that it starts are for a single task, and not chats.
    pub is_one_off: bool,
}

impl Store {
    pub fn new(db: Db, workspace: &Workspace) -> Result<Self> {
        schema::migrate(&db)?;
        Ok(Self { db, workspace: workspace.root().to_string_lossy().into(), is_one_off: false })
    }
}
