//! The user's way to memory: the slash commands.

use super::compaction;
use super::sessions::as_typed;
use crate::agent::{Event, Frontend};
use crate::limits::Budget;
use crate::repl::Repl;
use anyhow::{Context, Result, ensure};
use common::llm::Role;
use common::run::Approval;
use common::term::{self, Style};
use common::text::one_line;

const LISTED: u32 = 20;
const RECAPPED: usize = 6;

impl Repl {
    /// `/sessions all` lists the older ones too.
    pub fn list_sessions(&self, argument: &str) -> Result<()> {
        let limit = if argument == "all" { u32::MAX } else { LISTED };
        let sessions = self.agent.history.store.sessions(limit)?;
        term::table(sessions.iter().map(|(id, when, title)| (id, format!("{when}  {title}"))));
        if sessions.is_empty() {
            term::line(Style::Dim, "This workspace has no sessions yet.");
        } else if sessions.len() == limit as usize {
            term::line(Style::Dim, "/sessions all lists the older ones too.");
        }
        Ok(())
    }

    /// `None` is the latest session.
    pub fn resume(&mut self, prefix: Option<&str>) -> Result<()> {
        let session = &self.agent.history;
        let id = match prefix {
            Some(prefix) => session.store.find_session(prefix)?,
            None => {
                let latest = session.store.sessions(1)?.pop();
                latest.context("this workspace has no session to continue; leave out --continue")?.0
            }
        };
        if id != session.id() {
            session.resume(&id)?;
            self.agent.gauge = Default::default();
        }
        term::line(Style::Dim, &format!("Resumed session {id}."));
        let mut said = session.store.messages(&id, 0)?;
        said.retain(|it| {
            matches!(it.role, Role::User | Role::Assistant) && !as_typed(it).is_empty()
        });
        for message in &said[said.len().saturating_sub(RECAPPED)..] {
            let mark = if message.role == Role::User { ">" } else { " " };
            term::line(Style::Dim, &format!("{mark} {}", one_line(as_typed(message), 200)));
        }
        self.load_plan()
    }

    pub fn delete(&mut self, prefix: &str) -> Result<()> {
        let (store, console) = (self.agent.history.store.clone(), &self.view.console);
        let id = store.find_session(prefix)?;
        let question = format!("Delete session {id} for good?");
        let sure = !console.is_chat() || console.approve(&question, "", false) == Approval::Yes;
        ensure!(sure, "nothing was deleted");
        if id == self.agent.history.id() {
            self.clear()?;
        }
        let _lock = store.lock(&id)?;
        store.delete_session(&id)?;
        term::line(Style::Dim, &format!("Deleted session {id}."));
        Ok(())
    }

    pub async fn compact(&mut self) -> u8 {
        let mut budget = Budget::new(self.agent.limits, self.view.interrupt());
        let limit = compaction::limit(self.agent.client.window());
        let outcome = self.agent.compact(limit, None, &mut budget, &self.view).await;
        self.agent.usage += budget.usage;
        match &outcome {
            Ok(true) => {}
            Ok(false) => term::line(Style::Dim, "Nothing to compact yet."),
            Err(stop) => self.view.show(Event::Stopped(stop, &budget)),
        }
        outcome.map_or_else(|stop| stop.describe().1, |_| 0)
    }

    pub fn list_notes(&self) -> Result<()> {
        let notes = self.agent.history.store.notes()?;
        term::table(
            notes.iter().map(|(id, text, origin)| (id.to_string(), format!("{text} ({origin})"))),
        );
        if notes.is_empty() {
            term::line(Style::Dim, "No notes yet. Ask the agent to remember something.");
        }
        Ok(())
    }

    pub fn forget(&self, number: &str) -> Result<()> {
        let id = number.parse().ok().context("give a note's number; /memory lists them")?;
        let text = self.agent.history.store.forget_note(id)?;
        term::line(Style::Dim, &format!("Forgot: {text}"));
        term::line(Style::Dim, "Sessions that have seen it still hold it; /new starts without.");
        Ok(())
    }

    pub fn session_completions(&self) -> Vec<String> {
        let sessions = self.agent.history.store.sessions(1000).unwrap_or_default();
        sessions
            .iter()
            .flat_map(|(id, ..)| [format!("/resume {id}"), format!("/delete {id}")])
            .collect()
    }

    pub fn say_how_to_return(&self) {
        let session = &self.agent.history;
        if session.is_stored() && !self.view.console.is_temporary() {
            let command = format!("{} --resume {}", env!("CARGO_PKG_NAME"), session.id());
            term::line(Style::Dim, &format!("To come back: {command} (or --continue)"));
        }
    }
}
