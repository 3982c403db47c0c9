//! What a child had found when it had to stop. Without this, all its work would be lost.

use crate::agent::Agent;
use crate::registry::Registry;
use crate::stop::Stop;
use crate::turn::Turn;
use common::{ATTACHED, Message, Role, transcript};
use text::clip;

const SUM_UP: &str = "You have reached a limit, and have no more tools. Report now what you have \
    found or done so far, and what is still open.";
const MAX_RESULT_BYTES: usize = 1000;
const MAX_RECORD_BYTES: usize = 6000;

/// `None` if the child has done nothing yet, or if the user has stopped it.
pub async fn gather(stop: &Stop, turn: &mut Turn<'_>, max_agents: u8) -> Option<String> {
    let history = turn.state.history.view();
    if matches!(stop, Stop::Interrupted) || history.iter().all(|it| it.role != Role::Tool) {
        return None;
    }
    let record = record_of(history);
    let model_has_failed = matches!(stop, Stop::Failed(_) | Stop::Unusable);
    if model_has_failed || !can_afford_a_summary(turn, max_agents) {
        return Some(record);
    }
    Some(ask_for_a_summary(turn).await.unwrap_or(record))
}

/// All the children may be summing up at once, and their parent must still be able to answer.
fn can_afford_a_summary(turn: &Turn, max_agents: u8) -> bool {
    let Some(parent) = turn.parent else { return false };
    let request: usize = turn.state.history.view().iter().map(Message::estimate_tokens).sum();
    let needed = parent.budget.borrow().usage.total() + request * usize::from(max_agents);
    parent.limits.token_budget.is_none_or(|budget| needed < budget)
}

/// One more step, by an agent with no tools, on the same history and the same clock.
async fn ask_for_a_summary(turn: &mut Turn<'_>) -> Option<String> {
    let mut limits = turn.limits;
    limits.max_steps = 1;
    let agent = Agent { registry: Registry::default(), limits };
    let mut last = Turn::new(turn.state, limits);
    last.clock = turn.clock.clone();
    last.progress.get_mut().may_claim_change = true; // the report lists the real changes
    let summary = agent.run(&format!("{ATTACHED}{SUM_UP}"), &mut last).await;

    let spent = last.budget.take();
    turn.budget.get_mut().steps += spent.steps;
    turn.budget.get_mut().usage += spent.usage;
    turn.parent?.count_tokens(spent.usage);
    summary.ok()
}

/// The child's calls and their results, which cost no request.
fn record_of(history: &[Message]) -> String {
    let mut steps = history.to_vec();
    steps.retain(|message| matches!(message.role, Role::Assistant | Role::Tool));
    for message in &mut steps {
        message.thinking.clear();
        message.content = clip(&message.content, MAX_RESULT_BYTES).into_owned();
    }
    let steps = transcript(&steps);
    format!("It could not sum up. Its steps were:\n{}", clip(&steps, MAX_RECORD_BYTES))
}
