//! Ends a turn that is only one part of the work on a plan.

use crate::ending::Stop;
use crate::frontend::Event;
use crate::state::State;
use crate::turn::Turn;

/// Ends the turn as `Turn::finish` does, but does not show the model's text as the final answer.
pub async fn finish_part(
    result: &Result<String, Stop>,
    state: &mut State,
    turn: &mut Turn,
) -> Result<(), Stop> {
    if result.is_err() {
        turn.finish(result, state).await;
        return Ok(());
    }
    state.usage += turn.budget().usage;
    state.trace.stop("handed_back", "The turn has ended.");
    state.show(Event::Spent(turn.budget(), turn.clock.elapsed()));
    turn.save_history(state).await
}
