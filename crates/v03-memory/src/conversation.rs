//! One person's chat: the agent that it shares with any others, and the state that is its own.

use crate::agent::Agent;
use crate::state::State;
use crate::store::Store;
use crate::store::session::{ATTACHED, Session};
use crate::turn::Turn;
use anyhow::Result;
use common::run::Response;
use std::rc::Rc;

pub struct Conversation {
    pub agent: Rc<Agent>,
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

pub fn new_session(store: Store) -> Result<Session> {
    let system_prompt = include_str!("system.md").to_owned() + &store.profile()?;
    Ok(Session::new(store, system_prompt))
}
