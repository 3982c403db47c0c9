//! The first half of a step: one request to the model.

use crate::ending::Stop;
use crate::frontend::Event;
use crate::state::State;
use crate::turn::Turn;
use common::{Reply, Request, ToolSpec};

/// Sends the history and the list of tools to the model, and returns its reply.
pub async fn ask_model(state: &mut State, turn: &mut Turn) -> Result<Reply, Stop> {
    let tools = state.registry.specs(&state.grants);
    let reply = send(&tools, state, turn).await?;

    turn.count_tokens(reply.usage);
    turn.progress.note_reply(&reply);
    state.show(Event::Replied(&reply));
    Ok(reply)
}

async fn send(tools: &[ToolSpec], state: &State, turn: &Turn) -> Result<Reply, Stop> {
    state.show(Event::Asking);
    let request = Request {
        messages: &state.history,
        tools,
    };
    // If the server is busy, the client waits and tries again. It tells us, and we tell the user.
    let notify = |notice: &str| state.show(Event::Notice(notice));
    turn.watch(state.client.complete(request, notify)).await
}
