//! What is stored. It knows nothing of turns, so everything else can use it.
//!
//! * This file: opening the database, and what concerns all of its parts.
//! * `session`: every message is stored as it happens.
//! * `archive`: finding a session again.
//! * `search`: finding what was said.
//! * `notes`: facts that outlive a conversation.
//! * `plan`: a plan, and how far it has got.
//! * `changes`: finding which files were changed.
//! * `inbox`: the messages that a gateway has accepted.
//! * `chats`: which sessions a chat has, and what its jobs have reported.
//! * `usage`: how much each guest has used.
//! * `jobs`: what is to be done later.
//! * `pictures`: the pictures that the messages name.
//! * `schema`: the tables for sessions and notes. Any other part has its tables in its own file.

mod archive;
pub mod changes;
mod chats;
pub mod inbox;
pub mod jobs;
pub mod notes;
mod pictures;
pub mod plan;
mod schema;
mod search;
pub mod session;
mod usage;

use anyhow::Result;
use common::Message;
use database::Db;
use repl::PromptHistory;
use std::path::Path;
use workspace_files::Workspace;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Go on with this workspace's latest session
    #[arg(long = "continue", conflicts_with_all = ["resume", "demo", "replay"])]
    pub continue_latest: bool,
    /// Go on with the session whose id starts like this
    #[arg(long, value_name = "ID", conflicts_with_all = ["demo", "replay"])]
    pub resume: Option<String>,
}

/// Whose conversation it is.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Person {
    /// Anyone but the owner, or a group that has anyone else in it.
    #[default]
    Guest,
    /// Whoever runs the program.
    Owner,
}

/// The database that all conversations share, as seen from one workspace.
///
/// Its methods block until SQLite has finished. A conversation calls them through [`Store::run`].
#[derive(Clone)]
pub struct Store {
    pub db: Db,
    pub workspace: String,
    /// Whether the sessions that it starts are for a single task, and not chats.
    pub is_one_off: bool,
    pub person: Person,
}

impl Store {
    /// Opens the database in `home`, and adds any tables that it lacks.
    ///
    /// Each part has its own list of migrations, so a stage can leave alone the parts that it
    /// doesn't know. A released migration is never edited: add another to the list.
    pub fn open(home: &Path, workspace: &Workspace, is_one_off: bool) -> Result<Self> {
        let db = Db::open(home)?;
        db.migrate("sessions", schema::SESSIONS)?;
        db.migrate("one_offs", schema::ONE_OFFS)?;
        db.migrate("notes", schema::NOTES)?;
        db.migrate("plans", plan::TABLES)?;
        db.migrate("inbox", inbox::TABLES)?;
        db.migrate("gateway", chats::TABLES)?;
        db.migrate("jobs", jobs::TABLES)?;
        db.migrate("pictures", pictures::TABLES)?;
        Ok(Self {
            db,
            workspace: workspace.root().to_string_lossy().into(),
            is_one_off,
            person: Person::Owner,
        })
    }

    /// The same database, as `person` sees it from `workspace`.
    pub fn seen_from(&self, workspace: &Workspace, person: Person, is_job: bool) -> Self {
        Self {
            db: self.db.clone(),
            workspace: workspace.root().to_string_lossy().into(),
            is_one_off: self.is_one_off || is_job,
            person,
        }
    }

    /// Runs `work` on the database's own thread, so that ours is free while it waits for the disk
    /// or for another process. `Send + 'static` means that the closure must own all that it uses.
    pub async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        self.db.run(move || work(&store)).await
    }

    /// The same for a read that may take long. It gets another thread, so it holds up no write.
    pub async fn run_long_read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let store = self.clone();
        self.db
            .run_long_read(move |db| query(&Store { db, ..store }))
            .await
    }

    /// Tells the user how to reach a session of another `workspace`, if they may hear of it.
    fn way_to(&self, session: &str, workspace: &str) -> Option<String> {
        if self.person != Person::Owner {
            return None; // a guest must not even learn that it exists
        }
        Some(format!(
            "session {session} belongs to another workspace; start with -C {workspace}"
        ))
    }

    /// What the database has in place of a workspace, for what belongs to a person wherever they
    /// work.
    fn profile_key(&self) -> String {
        match self.person {
            Person::Owner => schema::OWNERS_PROFILE.to_owned(),
            // A guest has a workspace for each chat, so nothing of theirs can reach another.
            Person::Guest => format!("guest in {}", self.workspace),
        }
    }

    /// A session's messages, from the one at position `from`.
    pub fn work_since(&self, session: &str, from: usize) -> Result<Vec<Message>> {
        let mut messages = self.messages(session, 0)?;
        messages.drain(..from.min(messages.len()));
        Ok(messages)
    }

    /// Deletes a session, and all that belongs to it. Its words stay on the disk until
    /// `scrub_messages` is called.
    pub async fn delete_session(&self, id: &str) -> Result<()> {
        let session = id.to_owned();
        let rows = self.run_long_read(move |store| {
            store.forget_typed_lines(&session)?;
            let sql = "SELECT id FROM messages WHERE session = ?";
            store.db.rows::<(i64,)>(sql, [&session])
        });
        // The index is the slow part, so other conversations' work can go between its rows.
        for row in rows.await? {
            let sql = "DELETE FROM message_index WHERE rowid = ?";
            self.run(move |store| store.db.execute(sql, row)).await?;
        }
        let session = id.to_owned();
        self.run(move |store| {
            store
                .db
                .execute("DELETE FROM sessions WHERE id = ?", [&session])
        })
        .await?;
        Ok(())
    }

    /// Returns false if the deleted words have to stay on the disk for now.
    pub async fn scrub_messages(&self) -> Result<bool> {
        self.db.scrub("message_index").await
    }

    /// Takes a session's lines out of those that the Up key recalls.
    fn forget_typed_lines(&self, session: &str) -> Result<()> {
        if self.person != Person::Owner {
            return Ok(()); // those lines are the owner's
        }
        let messages = self.messages(session, 0).unwrap_or_default(); // a damaged one can go too
        let typed: Vec<&str> = messages.iter().map(Message::typed).collect();
        PromptHistory::of(self.db.home()).forget(&typed)
    }
}
