//! Calls that run at the same time.
//!
//! Most calls run one after another, since each may depend on the one before. A tool can declare
//! that its calls don't. Those are still checked one at a time, in order, and only their work
//! overlaps.

use super::{admit, lend, record, run_call};
use crate::frontend::Event;
use crate::state::State;
use crate::tool::Action;
use crate::turn::Turn;
use common::{Outcome, ToolCall};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use shell_runner::LatestOutput;
use tasks::catch_crash;

/// Cuts a reply's calls into groups. Neighbours that may run side by side are one group, and any
/// other call is a group by itself.
pub fn groups<'a>(calls: &'a [ToolCall], state: &State) -> Vec<&'a [ToolCall]> {
    let both_may =
        |call: &ToolCall, next: &ToolCall| may_overlap(call, state) && may_overlap(next, state);
    calls.chunk_by(both_may).collect()
}

fn may_overlap(call: &ToolCall, state: &State) -> bool {
    let tool = state.registry.find(&call.name, &state.grants);
    tool.is_ok_and(|tool| tool.runs_side_by_side)
}

/// Carries out one group, and returns the outcomes in the order of its calls.
pub async fn run_group(
    calls: &[ToolCall],
    flaw: Option<&str>,
    state: &mut State,
    turn: &mut Turn,
) -> Vec<Outcome> {
    if let [call] = calls
        && !may_overlap(call, state)
    {
        return vec![run_call(call, flaw, state, turn).await];
    }

    // This is a set of futures that gives back each result as soon as it is ready.
    let mut running = FuturesUnordered::new();
    for (position, call) in calls.iter().enumerate() {
        state.show(Event::Calling(call));
        let context = lend(&call.id, &LatestOutput::default(), state, turn);
        let admitted = admit(call, flaw, context, state, turn).await;
        running.push(async move { (position, perform(admitted).await) });
    }

    let started = turn.clock.elapsed();
    let mut finished = Vec::new();
    while let Some((position, outcome)) = running.next().await {
        let latency = turn.clock.elapsed() - started;
        record(&calls[position], &outcome, latency, state, turn);
        finished.push((position, outcome));
    }
    finished.sort_by_key(|(position, _)| *position);
    finished.into_iter().map(|(_, outcome)| outcome).collect()
}

/// This is not under `Turn::watch`, which would drop a subagent where it stands. A subagent watches
/// the same Ctrl-C and the same clock itself, so it stops as soon, and gives each call its result.
async fn perform(admitted: anyhow::Result<Action>) -> Outcome {
    let action = match admitted {
        Ok(action) => action,
        Err(refusal) => return Outcome::NotRun(format!("{refusal:#}")),
    };
    match catch_crash(action.work).await {
        Ok(result) => Outcome::Done(result),
        Err(error) => Outcome::Failed(format!("{error:#}")),
    }
}
