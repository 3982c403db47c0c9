//! Ending a turn that is only one of a plan's many.

use crate::ending::Stop;
use crate::frontend::Event;
use crate::state::State;
use crate::turn::Turn;

/// As `Turn::finish`, except that what the model has said is not shown as the final answer.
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
