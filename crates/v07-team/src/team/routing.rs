//! Runs a step of a plan that names an agent. The user has seen that name in the plan, so the agent
//! is started directly, and no model is asked to choose one.

use super::{Team, tool};
use crate::act;
use crate::ending::Stop;
use crate::grants::{Grants, Phase};
use crate::state::State;
use crate::tool::{Action, Handback, Tool};
use crate::turn::Turn;
use anyhow::{Context, Result, anyhow};
use common::ToolCall;
use serde_json::json;
use std::rc::Rc;
use text::clip;

/// Tells the parent's model that an agent has done the step, and that it must judge the report.
const HANDED_OVER: &str = include_str!("handed_over.md");
/// The size to which a report is cut, because it goes into a prompt that compaction must keep
/// whole.
const MAX_REPORT_BYTES: usize = 2000;

/// Adds a check to the tool `submit_plan`, so that it refuses a plan that names an unknown agent.
pub fn checking_agents(submit_plan: Tool, team: &Rc<Team>) -> Tool {
    let team = team.clone();
    submit_plan.checked_by(move |action, grants| check_agents(action, &team, grants))
}

/// Fails if a step of the submitted plan names an unknown agent. If `--tools` leaves out
/// `delegate`, the names are removed instead, and the parent does every step itself.
fn check_agents(action: &mut Action, team: &Team, grants: &Grants) -> Result<()> {
    let Some(Handback::Plan(plan)) = &mut action.handback else {
        return Ok(());
    };
    for (position, step) in plan.steps.iter_mut().enumerate() {
        if !grants.includes(tool::NAME) {
            step.agent = None;
        }
        if let Some(name) = &step.agent {
            let advice = format!("leave out step {}'s agent, or mend it", position + 1);
            team.roster.get(name).context(advice)?;
        }
    }
    Ok(())
}

/// Has the agent called `name` do the current step. Returns the instructions for the parent's
/// model, which reads the report and then says how the step went.
pub async fn hand_over(name: &str, briefing: String, state: &mut State) -> Result<String, Stop> {
    let number = state.current_plan()?.next + 1;
    let task = format!("{briefing}\n\nYour task is step {number} alone.");
    // We write the call to `delegate` ourselves, so it passes the same checks as a model's call.
    let arguments = json!({"agent": name, "task": task});
    let call = ToolCall::new("step", tool::NAME, &arguments.to_string());

    // The subagent inherits this phase, in which changes to files need no further approval.
    state.grants.phase = Phase::Accepted;
    let mut turn = Turn::new(state);
    let outcome = act::run_group(&[call], None, state, &mut turn)
        .await
        .remove(0);
    // `Turn::finish` is not called for this turn, so its tokens are added to the totals here.
    state.usage += turn.budget().usage;
    state.current_plan()?.tokens += turn.budget().usage.total();
    turn.check_running()?;

    let report = clip(&outcome.detail(), MAX_REPORT_BYTES).into_owned();
    if !outcome.is_done() {
        return Err(Stop::Failed(anyhow!(report)));
    }
    Ok(format!("{HANDED_OVER}\n{report}"))
}
