//! Compaction by hand.

use crate::conversation::Conversation;
use crate::memory::compaction;
use crate::response::Response;
use crate::turn::Turn;
use crate::window;

impl Conversation {
    pub async fn compact(&mut self) -> Response {
        let tools = self.agent.registry.specs(&self.state);
        let limit = window::limit(self.state.client.window());
        let mut turn = Turn::new(&mut self.state, self.agent.limits);
        match compaction::compact(limit, None, &tools, &mut turn).await {
            Ok(true) => Response::status(0),
            Ok(false) => Response::text("Nothing to compact yet."),
            Err(stop) => Response::status(turn.finish(&Err(stop))),
        }
    }

    pub fn window_use(&self) -> String {
        let used = compaction::size(&self.agent.registry.specs(&self.state), &self.state);
        let window = self.state.client.window();
        format!("{used} of {window} tokens ({}%)", used * 100 / window.max(1))
    }
}
