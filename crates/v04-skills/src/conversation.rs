//! One person's chat: the agent that it shares with any others, and the state that is its own.

use crate::agent::Agent;
use crate::skills::Skills;
use crate::state::State;
use crate::store::session::ATTACHED;
use crate::turn::Turn;
use anyhow::Result;
use common::run::Response;
use std::rc::Rc;

pub struct Conversation {
    pub agent: Rc<Agent>,
    pub skills: Rc<Skills>,
    pub state: State,
}

impl Conversation {
    pub async fn message(&mut self, text: &str) -> Result<Response> {
        let session = &self.state.history;
        let text = match session.store.recall(text, session.view())? {
            Some(notes) => format!("{text}{ATTACHED}{notes}"),
            None => text.to_owned(),
        };
        let mut turn = Turn::new(&mut self.state, self.agent.limits);
        let ending = self.agent.run(&text, &mut turn).await;
        Ok(Response::status(turn.finish(&ending)))
    }
}
