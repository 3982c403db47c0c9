//! A child's history is a session like any other, but in no workspace. So no list, search or
//! `--continue` comes across it, not even those of an earlier stage.

use super::Store;
use super::session::Session;
use anyhow::Result;
use common::Message;

pub struct Child {
    /// From 1, in its parent's session.
    pub number: u32,
    pub agent: String,
    pub messages: Vec<Message>,
}

impl Session {
    pub fn next_child(&self) -> Result<u32> {
        let sql = "SELECT count(*) + 1 FROM children WHERE parent = ?";
        Ok(self.store.db.rows(sql, [&self.id])?.pop().map_or(1, |(number,)| number))
    }

    pub fn start_child(&self, agent: &str, system_prompt: String) -> Result<Session> {
        let nowhere = Store { workspace: String::new(), ..self.store.clone() };
        let (mut child, number) = (Session::new(nowhere, system_prompt), self.next_child()?);
        child.id = format!("{}-{number}", self.id);
        self.store.db.execute(
            "INSERT INTO children SELECT ?1, ?2, ?3, ?4, count(*) FROM messages WHERE session = ?1",
            (&self.id, number, &child.id, agent),
        )?;
        child.create()?;
        child.store = self.store.clone(); // its tools search what its parent's do
        Ok(child)
    }

    /// Those that were started since the message `from`.
    pub fn children(&self, from: usize) -> Result<Vec<Child>> {
        let sql = "SELECT number, agent, session FROM children WHERE parent = ? AND position >= ?
                   ORDER BY number";
        let rows: Vec<(u32, String, String)> = self.store.db.rows(sql, (&self.id, from as u32))?;
        let load = |(number, agent, session): (u32, String, String)| {
            Ok(Child { number, agent, messages: self.store.messages(&session, 0)? })
        };
        rows.into_iter().map(load).collect()
    }
}
