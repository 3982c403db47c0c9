//! Starting, listing, resuming and deleting sessions.

use crate::conversation::Conversation;
use crate::memory::recall::recall_files;
use crate::response::Response;
use crate::state::State;
use crate::store::session::Session;
use crate::{prompt, rules};
use anyhow::{Context, Result, ensure};
use common::Role;
use database::STILL_ON_DISK;
use text::one_line;

const LISTED: u32 = 20;
const RECAPPED: usize = 6;

impl Conversation {
    pub fn start_anew(&mut self) -> Result<String> {
        let State { history, workspace, client, frontend, .. } = &self.state;
        let (store, share) = (history.store.clone(), prompt::share(client.window()));
        let rules = rules::gather(&self.own_rules, workspace, share, frontend.as_ref());
        let prompt = prompt::build(&rules, &store, &self.skills, workspace)?;
        self.state.history = Session::new(store, prompt);
        self.state.workspace.forget_reads();
        self.state.gauge.take();
        self.state.plan = None;
        Ok("Started a new conversation.".into())
    }

    pub fn list_sessions(&self, argument: &str) -> Result<Response> {
        ensure!(["", "all"].contains(&argument), "say /sessions or /sessions all");
        let limit = if argument == "all" { u32::MAX } else { LISTED };
        let sessions = self.state.history.store.sessions(limit)?;
        let remark = match sessions.len() {
            0 => "This workspace has no sessions yet.",
            count if count == limit as usize => "/sessions all lists the older ones too.",
            _ => "",
        };
        let rows = sessions.iter().map(|(id, when, title)| (id, format!("{when}  {title}")));
        Ok(Response::table(rows).with_text(remark))
    }

    /// `None` is the latest session. Returns a reminder of how it ended.
    pub fn resume(&mut self, prefix: Option<&str>) -> Result<String> {
        let store = self.state.history.store.clone();
        let id = match prefix {
            Some(prefix) => store.find_session(prefix)?,
            None => {
                let latest = store.sessions(1)?.pop();
                latest.context("this workspace has no session to continue; leave out --continue")?.0
            }
        };
        let mut said = store.messages(&id, 0)?; // first, so that a failure changes nothing
        if id != self.state.history.id {
            if !store.is_one_off {
                store.count_as_chat(&id)?;
            }
            self.state.history = Session::resume(store, &id)?;
            recall_files(&said, &self.state.workspace);
            self.state.gauge.take();
        }
        said.retain(|it| matches!(it.role, Role::User | Role::Assistant));
        said.retain(|it| !it.as_typed().is_empty());
        let mut recap = format!("Resumed session {id}.");
        for message in &said[said.len().saturating_sub(RECAPPED)..] {
            let mark = if message.role == Role::User { ">" } else { " " };
            recap += &format!("\n{mark} {}", one_line(message.as_typed(), 200));
        }
        Ok(recap)
    }

    pub async fn delete(&mut self, prefix: &str) -> Result<Response> {
        let store = self.state.history.store.clone();
        let id = store.find_session(prefix)?;
        let question = format!("Delete session {id} for good?");
        ensure!(self.is_sure(&question).await, "nothing was deleted");
        let mut lines = Vec::new();
        if id == self.state.history.id {
            lines.push(self.start_anew()?);
        }
        let _lock = store.lock(&id)?;
        store.delete_session(&id).await?;
        self.state.journal.forget(&id).await?;
        lines.push(format!("Deleted session {id}."));
        if !store.scrub_messages().await? {
            lines.push(STILL_ON_DISK.into());
        }
        Ok(Response::text(lines.join("\n")))
    }

    pub async fn is_sure(&self, question: &str) -> bool {
        let sure = self.state.ask(self.state.frontend.confirm(question)).await == Some(true);
        self.state.trace.choice(question, if sure { "yes" } else { "no" });
        sure
    }

    pub fn session_completions(&self) -> Vec<String> {
        let sessions = self.state.history.store.sessions(1000).unwrap_or_default();
        let lines = |id: &str| [format!("/resume {id}"), format!("/delete {id}")];
        sessions.iter().flat_map(|(id, ..)| lines(id)).collect()
    }
}
