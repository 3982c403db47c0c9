//! What is stored. It knows nothing of turns, so everything else can use it.
//!
//! * `session`: every message is stored as it happens.
//! * `archive`: finding a session again.
//! * `search`: finding what was said.
//! * `changes`: finding which files were changed.
//! * `plan`: a plan, and how far it has got.
//! * `inbox`: the messages that a gateway has accepted.
//! * `chats`: which sessions a chat has, and what its jobs have reported.
//! * `usage`: how much each guest has used.
//! * `jobs`: what is to be done later.
//! * `schema`: the tables.

mod archive;
mod changes;
mod chats;
pub mod inbox;
pub mod jobs;
pub mod plan;
mod schema;
mod search;
pub mod session;
mod usage;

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
    /// Whose profile notes and jobs it sees. The owner's is empty, and the same in every workspace.
    pub profile: String,
}

impl Store {
    pub fn new(db: Db, workspace: &Workspace) -> Result<Self> {
        schema::migrate(&db)?;
        Ok(Self {
            db,
            workspace: workspace.root().to_string_lossy().into(),
            is_one_off: false,
            profile: String::new(),
        })
    }
}
