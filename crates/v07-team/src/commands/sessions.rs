//! The commands that list, resume and delete sessions.

use crate::conversation::Conversation;
use crate::frontend::{Answer, Choice, Question};
use crate::memory::recall::recall_files;
use crate::question;
use crate::response::Response;
use crate::store::session::Session;
use anyhow::{Context, Result, ensure};
use common::{Message, Role};
use database::STILL_ON_DISK;
use text::one_line;

/// How many sessions `/sessions` lists, unless the user asks for all of them.
const LISTED: u32 = 20;
/// How many of a session's last messages are shown when it is resumed.
const RECAPPED: usize = 6;

impl Conversation {
    /// Lists this workspace's sessions, the newest first. `which` is empty or `all`.
    pub async fn list_sessions(&self, which: &str) -> Result<Response> {
        ensure!(
            ["", "all"].contains(&which),
            "say /sessions or /sessions all"
        );
        let limit = if which == "all" { u32::MAX } else { LISTED };
        let store = &self.state.history.store;
        let sessions = store.run(move |store| store.sessions(limit)).await?;
        let rows = sessions
            .iter()
            .map(|(id, when, title)| (id, format!("{when}  {title}")));
        let mut response = Response::table(rows);
        if sessions.is_empty() {
            response.text = "This workspace has no sessions yet.".into();
        } else if sessions.len() == limit as usize {
            response.text = "/sessions all lists the older ones too.".into();
        }
        Ok(response)
    }

    /// Goes back to the session whose id starts with `prefix`, or else to the latest. Returns a
    /// reminder of how it ended.
    pub async fn resume(&mut self, prefix: Option<&str>) -> Result<String> {
        let id = self.find_session(prefix).await?;
        let store = self.state.history.store.clone();
        let session = id.clone();
        // The messages are read first, so that nothing has changed if they turn out to be damaged.
        let messages = store.run(move |store| store.messages(&session, 0)).await?;
        if id != self.state.history.id {
            // A session that began as a single task counts as a chat once it is resumed in one.
            if !store.is_one_off {
                let session = id.clone();
                store
                    .run(move |store| store.count_as_chat(&session))
                    .await?;
            }
            self.state.history = Session::resume(store, &id).await?;
            // The last request's size belongs to the session that we have left. The files and the
            // addresses that the model has seen are recovered from the resumed messages.
            self.state.last_request = Default::default();
            recall_files(&messages, &self.state.workspace);
            for message in &messages {
                self.state.grants.addresses.note(&message.parts);
            }
        }
        Ok(format!("Resumed session {id}.{}", recap(&messages)))
    }

    /// Deletes the session whose id starts with `prefix`, once the user has confirmed. If that is
    /// the current session, a new one is started first.
    pub async fn delete(&mut self, prefix: &str) -> Result<Response> {
        let id = self.find_session(Some(prefix)).await?;
        let question = format!("Delete session {id} for good?");
        if !self.is_sure(&question).await {
            return Ok(Response::text("Nothing was deleted."));
        }
        let mut lines = Vec::new();
        if id == self.state.history.id {
            lines.push(self.start_anew().await?.text);
        }
        let store = &self.state.history.store;
        // The lock keeps other processes out of the session until `_lock` is dropped on return.
        let _lock = store.lock(&id)?;
        store.delete_session(&id).await?;
        lines.push(format!("Deleted session {id}."));
        if !store.scrub_messages().await? {
            lines.push(STILL_ON_DISK.into());
        }
        Ok(Response::text(lines.join("\n")))
    }

    /// Asks the user to confirm a command that can't be undone. A script is not asked, because it
    /// could not answer.
    pub async fn is_sure(&self, text: &str) -> bool {
        if self.is_scripted {
            self.state.trace.choice(text, Choice::Yes.word());
            return true;
        }
        let question = Question::new(text, &[Choice::Yes, Choice::No]);
        matches!(
            question::ask(&question, &self.state).await,
            Answer::Chosen(Choice::Yes, _)
        )
    }

    /// Returns the `/resume` and `/delete` lines that the terminal's prompt can complete. This may
    /// block on the database, because nothing else runs while that prompt is shown.
    pub fn session_completions(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (id, _, _) in self.state.history.store.sessions(1000).unwrap_or_default() {
            lines.push(format!("/resume {id}"));
            lines.push(format!("/delete {id}"));
        }
        lines
    }

    /// Returns the id of the session that starts with `prefix`, or of the latest if there is no
    /// prefix.
    async fn find_session(&self, prefix: Option<&str>) -> Result<String> {
        let store = &self.state.history.store;
        if let Some(prefix) = prefix.map(str::to_owned) {
            return store.run(move |store| store.find_session(&prefix)).await;
        }
        let latest = store.run(|store| store.sessions(1)).await?.pop();
        let (id, _, _) =
            latest.context("this workspace has no session to continue; leave out --continue")?;
        Ok(id)
    }
}

/// Returns a line for each of the last few messages in which the user or the model said something.
fn recap(messages: &[Message]) -> String {
    let mut said: Vec<&Message> = messages.iter().collect();
    said.retain(|it| matches!(it.role, Role::User | Role::Assistant) && !it.main_text().is_empty());
    let mut lines = String::new();
    for message in &said[said.len().saturating_sub(RECAPPED)..] {
        let mark = if message.role == Role::User { ">" } else { " " };
        lines += &format!("\n{mark} {}", one_line(message.main_text(), 200));
    }
    lines
}
