//! Separate deciding from doing. A plan is a layer over the one loop: it calls [`Agent::run`] to
//! explore, once for each step, and once more to reflect.
//!
//! * This file and `next`: the order in which things happen.
//! * `tools`: the two calls with which the model hands back to us.
//! * `review`: exploring, and the user's decision.
//! * `execute`: the steps, their checks, and the reflection.
//! * `report`: the plan as people and the model read it.

mod execute;
pub mod next;
mod report;
pub mod review;
pub mod tools;

use crate::agent::Agent;
use crate::state::State;
use anyhow::Result;
use next::Next;

/// Returns the exit status.
pub async fn drive(mut next: Next, agent: &Agent, state: &mut State) -> Result<u8> {
    loop {
        next = match next {
            Next::Explore(text) => review::explore(&text, agent, state).await?,
            Next::Review => review::review(state).await?,
            Next::Step => execute::step(agent, state).await?,
            Next::Recover => execute::recover(state).await?,
            Next::Reflect => execute::reflect(agent, state).await?,
            Next::Leave(status) => return Ok(status),
        };
        state.save_plan()?;
    }
}
