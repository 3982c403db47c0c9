//! One person's chat: the agent that it shares with any others, and the state that is its own.

use crate::agent::Agent;
use crate::attach::attach_files;
use crate::frontend::Event;
use crate::hints::{attach_mentioned, list_files};
use crate::response::Response;
use crate::state::State;
use crate::turn::Turn;
use anyhow::Result;
use std::rc::Rc;

pub struct Conversation {
    pub agent: Rc<Agent>,
    pub state: State,
}

impl Conversation {
    pub async fn message(&mut self, text: &str) -> Result<Response> {
        let notify = |notice: &str| self.state.frontend.show(Event::Notice(notice));
        let mut text = attach_files(text, &self.state.workspace, notify).await;
        if self.state.permissions.hints {
            let workspace = &self.state.workspace;
            // The names go first, because a small model acts on whatever it has read last.
            if let Some(names) = list_files(&text, &self.state.history, workspace, notify).await {
                self.state.history.push(names);
            }
            text = attach_mentioned(&text, &self.state.history, workspace, notify).await;
        }
        let mut turn = Turn::new(&mut self.state, self.agent.limits);
        let ending = self.agent.run(&text, &mut turn).await;
        Ok(Response::status(turn.finish(&ending)))
    }
}
