//! One person's chat: the agent that it shares with any others, and the state that is its own.

#[cfg(test)]
mod tests;

use crate::agent::Agent;
use crate::plan::{self, next::Next};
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
    /// Whether resuming a session takes up its unfinished plan. If not, the plan is only mentioned.
    pub offers_plan: bool,
}

impl Conversation {
    pub async fn message(&mut self, text: &str) -> Result<Response> {
        let session = &self.state.history;
        let text = match session.store.recall(text, session.view())? {
            Some(notes) => format!("{text}{ATTACHED}{notes}"),
            None => text.to_owned(),
        };
        if self.state.is_planning() {
            let status = plan::drive(Next::Explore(text), &self.agent, &mut self.state).await?;
            return Ok(Response::status(status));
        }
        let mut turn = Turn::new(&mut self.state, self.agent.limits);
        let ending = self.agent.run(&text, &mut turn).await;
        Ok(Response::status(turn.finish(&ending)))
    }
}
