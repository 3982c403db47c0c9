//! Stores the histories of subagents. Each is a session like any other, but it belongs to no
//! workspace. So no list, search or `--continue` finds it, even in an earlier stage of this
//! program.

use super::Store;
use super::session::Session;
use anyhow::Result;
use common::Message;

/// What a subagent's session has in the `workspace` column.
const NO_WORKSPACE: &str = "";

/// One subagent's history, as read from the database.
pub struct StoredSubagent {
    /// The subagents of each session are numbered from 1, in the order in which they were started.
    pub number: u32,
    /// The name of the subagent's definition.
    pub agent: String,
    pub messages: Vec<Message>,
}

impl Session {
    /// Records that this session has called `agent`, and returns the subagent's number.
    pub async fn add_subagent(&self, agent: &str) -> Result<u32> {
        let parent = self.id.clone();
        let agent = agent.to_owned();
        self.store
            .run(move |store| store.add_subagent(&parent, &agent))
            .await
    }

    /// Starts the history of the subagent with that `number`.
    pub async fn start_subagent(&self, number: u32, system_prompt: Message) -> Result<Session> {
        let nowhere = Store {
            workspace: NO_WORKSPACE.into(),
            ..self.store.clone()
        };
        let mut session = Session::new(nowhere, system_prompt);
        session.id = session_id(&self.id, number);
        session.save().await?;
        // The row is stored with no workspace. From now on the session uses its parent's store, so
        // that its tools search the same notes and sessions as the parent's tools.
        session.store = self.store.clone();
        Ok(session)
    }
}

impl Store {
    /// Adds a row for a new subagent of the session `parent`, and returns the subagent's number.
    fn add_subagent(&self, parent: &str, agent: &str) -> Result<u32> {
        let sql = "SELECT count(*) + 1 FROM children WHERE parent = ?";
        let number = self
            .db
            .rows(sql, [parent])?
            .pop()
            .map_or(1, |(number,)| number);
        // `?1` to `?4` are the four values below. `count(*)` fills the column `position` with the
        // number of messages that the parent has now.
        let sql =
            "INSERT INTO children SELECT ?1, ?2, ?3, ?4, count(*) FROM messages WHERE session = ?1";
        self.db
            .execute(sql, (parent, number, &session_id(parent, number), agent))?;
        Ok(number)
    }

    /// The subagents that the session `parent` has started since its message at position `from`.
    pub fn subagents(&self, parent: &str, from: usize) -> Result<Vec<StoredSubagent>> {
        let sql = "SELECT number, agent, session FROM children WHERE parent = ? AND position >= ?
                   ORDER BY number";
        let rows: Vec<(u32, String, String)> = self.db.rows(sql, (parent, from as u32))?;
        let mut subagents = Vec::new();
        for (number, agent, session) in rows {
            let messages = self.messages(&session, 0)?;
            subagents.push(StoredSubagent {
                number,
                agent,
                messages,
            });
        }
        Ok(subagents)
    }
}

/// The id of a subagent's session. It begins with the parent's id, so `message_bytes` counts the
/// subagent's messages together with the parent's.
fn session_id(parent: &str, number: u32) -> String {
    format!("{parent}-{number}")
}

/// The migrations for the table that links subagents to their parents. Deleting a parent deletes
/// its rows here, and the trigger then deletes the subagents' sessions.
pub const TABLES: &[&str] = &["
    CREATE TABLE children (
        parent TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        number INTEGER NOT NULL,
        session TEXT NOT NULL,
        agent TEXT NOT NULL,
        position INTEGER NOT NULL, -- how many messages its parent had when it started
        PRIMARY KEY (parent, number)
    );
    CREATE TRIGGER delete_child AFTER DELETE ON children
        BEGIN DELETE FROM sessions WHERE id = old.session; END;
"];
