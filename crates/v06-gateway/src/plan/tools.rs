//! The tools with which the model submits a plan and ends a step. A call has structured arguments,
//! so we never have to guess what the model's prose means.

use crate::grants::Phase;
use crate::step::{NewStep, Status, Verdict};
use crate::store::plan::Plan;
use crate::tool::{Action, Handback, Risk, Tool, ToolContext};
use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use text::{clip, one_line};

const MAX_STEPS: usize = 10;
const NOTHING: [&str; 5] = ["", "none", "nothing", "n/a", "无"];
/// The most that is kept of the note with which the model ends a step.
const MAX_NOTE_BYTES: usize = 1000;

/// Makes the tool `submit_plan`, which is offered only in plan mode. It changes nothing, so it
/// counts as a read.
pub fn submit_plan_tool() -> Tool {
    let mut tool = Tool::new("submit_plan", Risk::Read, submit_plan);
    tool.phase = Some(Phase::Planning);
    tool
}

/// Makes the tool `finish_step`, which is offered only during a step.
pub fn finish_step_tool() -> Tool {
    let mut tool = Tool::new("finish_step", Risk::Read, finish_step);
    tool.phase = Some(Phase::Step);
    tool
}

/// Give the user a plan to review. Use it whenever the user wants a file changed or created.
#[derive(Deserialize, JsonSchema)]
pub struct SubmitPlan {
    goal: String,
    assumptions: Option<Vec<String>>,
    /// Up to 10, each with a title and a detail
    steps: Vec<NewStep>,
    /// Omit unless a part of the request can't be done. Name each such part, and why
    cannot_do: Option<Vec<String>>,
}

/// Checks the submitted plan, and ends the turn with it. An error tells the model what to correct.
pub async fn submit_plan(args: SubmitPlan, _context: ToolContext) -> Result<Action> {
    ensure!(
        !args.goal.trim().is_empty(),
        "the goal is empty. State it, and submit again."
    );
    let mut cannot_do = Vec::new();
    for part in args.cannot_do.unwrap_or_default() {
        cannot_do.push(one_line(&part, 1000));
    }
    // Some models write "None" where they mean an empty list.
    cannot_do.retain(|part| !NOTHING.contains(&part.to_lowercase().trim_end_matches(['.', '。'])));
    let is_empty = args.steps.is_empty() && cannot_do.is_empty();
    ensure!(
        !is_empty && args.steps.len() <= MAX_STEPS,
        "give 1 to {MAX_STEPS} steps, and submit again."
    );
    let mut plan = Plan {
        goal: one_line(&args.goal, 1000),
        assumptions: args.assumptions.unwrap_or_default(),
        cannot_do,
        ..Plan::default()
    };
    for (position, step) in args.steps.into_iter().enumerate() {
        plan.steps.push(step.accept(position + 1)?);
    }
    Ok(hand_back(
        Handback::Plan(plan),
        "The user will review the plan.",
    ))
}

/// End the current step. Use it once the step is done, or cannot be.
#[derive(Deserialize, JsonSchema)]
struct FinishStep {
    status: Claim,
    /// What you did or learnt, for the steps to come
    note: String,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Claim {
    Done,
    Failed,
}

/// Ends the turn with the model's own verdict on the step. The step's check may still overrule it.
async fn finish_step(args: FinishStep, _context: ToolContext) -> Result<Action> {
    let status = if args.status == Claim::Done {
        Status::Done
    } else {
        Status::Failed
    };
    let verdict = Verdict::new(status, clip(&args.note, MAX_NOTE_BYTES));
    Ok(hand_back(Handback::Step(verdict), "Recorded."))
}

/// Makes an action that ends the turn. The code that started the turn gets `handback`, and the
/// model gets `result`.
fn hand_back(handback: Handback, result: &'static str) -> Action {
    let mut action = Action::new("", async move { Ok(result.to_owned()) });
    action.handback = Some(handback);
    action
}
