//! Collects what a subagent had found when it had to stop. Without this, all its work would be
//! lost.

use crate::agent;
use crate::ending::Stop;
use crate::state::State;
use crate::turn::Turn;
use common::{Kind, Message, Role, transcript};
use text::clip;

/// The last request to a subagent that has reached a limit.
const SUM_UP: &str = "You have reached a limit, and have no more tools. Report now what you have \
    found or done so far, and what is still open.";
/// The size to which `record_of` cuts the text of each message.
const MAX_RESULT_BYTES: usize = 1000;
/// The size to which `record_of` cuts the whole record.
const MAX_RECORD_BYTES: usize = 6000;

/// Returns what a stopped subagent has found. That is its model's own summary if we can get one,
/// and otherwise a record of its steps. Returns `None` if no call has had a result yet, or if the
/// user has stopped the subagent.
pub async fn gather(
    stop: &Stop,
    max_agents: u8,
    state: &mut State,
    turn: &mut Turn,
) -> Option<String> {
    let history = &state.history;
    if matches!(stop, Stop::Interrupted) || history.iter().all(|it| it.role != Role::Tool) {
        return None;
    }
    let record = record_of(history);
    let model_has_failed = matches!(stop, Stop::Failed(_) | Stop::Unusable);
    if model_has_failed || !can_afford_a_summary(max_agents, state, turn) {
        return Some(record);
    }
    Some(ask_for_a_summary(state, turn).await.unwrap_or(record))
}

/// Whether the parent's token budget has room for one more request. All the subagents may ask for a
/// summary at the same time, so the size of the request is counted `max_agents` times.
fn can_afford_a_summary(max_agents: u8, state: &State, turn: &Turn) -> bool {
    let Some(parent) = &turn.parent else {
        return false;
    };
    let request: usize = state.history.iter().map(Message::estimate_tokens).sum();
    let needed = parent.budget.borrow().usage.total() + request * usize::from(max_agents);
    parent
        .limits
        .token_budget
        .is_none_or(|budget| needed < budget)
}

/// Asks the subagent's model for a summary, in one more step with no tools. That step uses the same
/// history and the same clock.
async fn ask_for_a_summary(state: &mut State, turn: &mut Turn) -> Option<String> {
    // This turn has no parent, so it can use the part of the limits that is reserved for the
    // parent.
    let mut last = Turn::new(state);
    last.limits.max_steps = Some(1);
    last.clock = turn.clock.clone();
    // `take` leaves an empty registry in its place, so the model is offered no tools.
    let tools = std::mem::take(&mut state.registry);
    let summary = agent::run(Message::of_kind(Kind::Remark, SUM_UP), state, &mut last).await;
    state.registry = tools;
    turn.add_to_budgets(last.budget());
    summary.ok()
}

/// A shortened transcript of the subagent's replies and their results. Making it needs no request
/// to the model.
fn record_of(history: &[Message]) -> String {
    let mut steps = history.to_vec();
    steps.retain(|message| matches!(message.role, Role::Assistant | Role::Tool));
    for message in &mut steps {
        message.thinking.clear();
        message.set_text(clip(&message.text(), MAX_RESULT_BYTES).into_owned());
    }
    let steps = transcript(&steps);
    format!(
        "It could not sum up. Its steps were:\n{}",
        clip(&steps, MAX_RECORD_BYTES)
    )
}
