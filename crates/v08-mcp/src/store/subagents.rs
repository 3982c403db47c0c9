//! A subagent's history is a session like any other, but in no workspace. So no list, search or
//! `--continue` comes across it, not even those of an earlier stage.

use super::Store;
use super::session::Session;
use anyhow::Result;
use common::Message;

/// What a subagent's session has in the `workspace` column.
const NO_WORKSPACE: &str = "";

pub struct StoredSubagent {
    /// From 1, in its parent's session.
    pub number: u32,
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
        session.store = self.store.clone(); // its tools search what its parent's do
        Ok(session)
    }
}

impl Store {
    fn add_subagent(&self, parent: &str, agent: &str) -> Result<u32> {
        let sql = "SELECT count(*) + 1 FROM children WHERE parent = ?";
        let number = self
            .db
            .rows(sql, [parent])?
            .pop()
            .map_or(1, |(number,)| number);
        let sql =
            "INSERT INTO children SELECT ?1, ?2, ?3, ?4, count(*) FROM messages WHERE session = ?1";
        self.db
            .execute(sql, (parent, number, &session_id(parent, number), agent))?;
        Ok(number)
    }

    /// Those that `parent` has started since its message at position `from`.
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

fn session_id(parent: &str, number: u32) -> String {
    format!("{parent}-{number}")
}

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
