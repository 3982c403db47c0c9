//! A plan separates deciding what to do from doing it. It uses the same loop as any other turn: it
//! calls `agent::run` to explore, once for each step, and after several steps once more to
//! reflect.
//!
//! * This file and `next`: the order in which things happen.
//! * `tools`: the two calls with which the model submits a plan and ends a step.
//! * `review`: exploring, and the user's decision.
//! * `execute`: the steps, their checks, and the reflection.
//! * `part`: ending a turn that is only part of the work.
//! * `report`: the plan as people and the model read it.

mod execute;
pub mod next;
mod part;
mod report;
pub mod review;
#[cfg(test)]
mod tests;
pub mod tools;

use crate::ending::Ending;
use crate::grants::Phase;
use crate::state::State;
use anyhow::Result;
use next::Next;

/// Works on the plan, beginning with `next`, until there is nothing more to do without the user.
pub async fn drive(mut next: Next, state: &mut State) -> Result<Ending> {
    loop {
        let result = match next {
            Next::Explore(request) => review::explore(*request, state).await,
            Next::Review => review::review(state).await,
            Next::Step => execute::step(state).await,
            Next::Recover => execute::recover(state).await,
            Next::Reflect => execute::reflect(state).await,
            Next::Conclude => execute::conclude("", state).await.map(Next::Leave),
            Next::Leave(ending) => return Ok(ending),
        };
        // The permissions of an accepted plan must end with the work. So the phase is reset before
        // `result?` can return an error.
        if !state.is_planning() {
            state.grants.phase = Phase::Chat;
        }
        next = result?;
        state.history.save().await?;
        state.save_plan().await?;
    }
}
