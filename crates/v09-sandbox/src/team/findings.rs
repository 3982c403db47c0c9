//! What a subagent had found when it had to stop. Without this, all its work would be lost.

use crate::agent;
use crate::ending::Stop;
use crate::state::State;
use crate::turn::Turn;
use common::{Kind, Message, Role, transcript};
use text::clip;

const SUM_UP: &str = "You have reached a limit, and have no more tools. Report now what you have \
    found or done so far, and what is still open.";
const MAX_RESULT_BYTES: usize = 1000;
const MAX_RECORD_BYTES: usize = 6000;

/// `None` if the subagent has done nothing yet, or if the user has stopped it.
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

/// All the subagents may be summing up at once, and their parent must still be able to answer.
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

/// One more step, with no tools, on the same history and the same clock.
async fn ask_for_a_summary(state: &mut State, turn: &mut Turn) -> Option<String> {
    // This turn has no parent, so it can use the reserve.
    let mut last = Turn::new(state);
    last.limits.max_steps = 1;
    last.clock = turn.clock.clone();
    let tools = std::mem::take(&mut state.registry);
    let summary = agent::run(Message::of_kind(Kind::Remark, SUM_UP), state, &mut last).await;
    state.registry = tools;
    turn.add_to_budgets(last.budget());
    summary.ok()
}

/// The subagent's calls and their results, which cost no request.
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
