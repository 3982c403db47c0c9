//! One person's chat: the agent that it shares with any others, and the state that is its own.

#[cfg(test)]
mod tests;

use crate::agent::Agent;
use crate::attach::attach_files;
use crate::frontend::Event;
use crate::hints::{attach_mentioned, list_files};
use crate::plan::{self, next::Next};
use crate::response::Response;
use crate::skills::Skills;
use crate::state::State;
use crate::turn::Turn;
use anyhow::Result;
use common::ATTACHED;
use std::path::PathBuf;
use std::rc::Rc;

pub struct Conversation {
    pub agent: Rc<Agent>,
    pub skills: Rc<Skills>,
    /// The user's `AGENTS.md` files.
    pub own_rules: Vec<PathBuf>,
    pub state: State,
}

impl Conversation {
    pub async fn message(&mut self, text: &str) -> Result<Response> {
        let session = &self.state.history;
        let text = match session.store.recall(text, session.view())? {
            Some(notes) => format!("{text}{ATTACHED}{notes}"),
            None => text.to_owned(),
        };
        let text = session.dated(&text);
        let notify = |notice: &str| self.state.frontend.show(Event::Notice(notice));
        let mut text = attach_files(&text, &self.state.workspace, notify).await;
        if self.state.permissions.hints {
            let workspace = &self.state.workspace;
            // The names go first, because a small model acts on whatever it has read last.
            if let Some(names) =
                list_files(&text, self.state.history.view(), workspace, notify).await
            {
                self.state.history.push(names)?;
            }
            text = attach_mentioned(&text, self.state.history.view(), workspace, notify).await;
        }
        if self.state.is_planning() {
            let status = plan::drive(Next::Explore(text), &self.agent, &mut self.state).await?;
            return Ok(Response::status(status));
        }
        let mut turn = Turn::new(&mut self.state, self.agent.limits);
        let ending = self.agent.run(&text, &mut turn).await;
        Ok(Response::status(turn.finish(&ending)))
    }
}
