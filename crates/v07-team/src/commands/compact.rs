//! Compaction by hand.

use crate::context_window;
use crate::conversation::Conversation;
use crate::memory::compaction;
use crate::response::Response;
use crate::turn::Turn;

impl Conversation {
    pub async fn compact(&mut self) -> Response {
        let state = &mut self.state;
        let tools = state.registry.specs(&state.grants);
        let limit = context_window::limit(state.client.window());
        let mut turn = Turn::new(state);
        match compaction::compact(limit, &tools, state, &mut turn).await {
            Ok(has_changed) => {
                state.usage += turn.budget().usage;
                Response::text(if has_changed {
                    ""
                } else {
                    "Nothing to compact yet."
                })
            }
            Err(stop) => Response::ended(turn.finish(&Err(stop), state).await),
        }
    }

    /// How full the context window is, for `/status`.
    pub fn window_use(&self) -> String {
        let tools = self.state.registry.specs(&self.state.grants);
        let used = compaction::size(&tools, &self.state);
        let window = self.state.client.window();
        format!(
            "{used} of {window} tokens ({}%)",
            used * 100 / window.max(1)
        )
    }
}
