//! A plan and a step's outcome arrive as tool calls, so we never have to guess at prose.

use super::state::{Plan, Status, Step};
use crate::registry::{Action, Phase, Registry, Risk, Tool};
use anyhow::{Result, bail, ensure};
use common::text::{clip, one_line};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use std::cell::Cell;
use std::rc::Rc;

const MAX_STEPS: usize = 10;
const MAX_NOTE_BYTES: usize = 1000;

/// Where the tools leave what they were given, for when the turn has ended.
#[derive(Default)]
pub struct Inbox {
    pub plan: Cell<Option<Plan>>,
    pub outcome: Cell<Option<(Status, String)>>,
}

pub fn register(registry: &mut Registry) -> Rc<Inbox> {
    let inbox = Rc::default();
    registry.add(Tool::new("submit_plan", Risk::Read, &inbox, submit_plan).ending(Phase::Planning));
    registry.add(Tool::new("finish_step", Risk::Read, &inbox, finish_step).ending(Phase::Step));
    inbox
}

/// Give the user a plan to review. Use it once you know exactly what to change.
#[derive(Deserialize, JsonSchema)]
struct SubmitPlan {
    goal: String,
    assumptions: Option<Vec<String>>,
    /// Up to 10, each with a title and a detail
    steps: Vec<NewStep>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(expecting = "a step as an object with `title` and `detail`")]
struct NewStep {
    title: String,
    /// The paths and the exact changes
    detail: String,
    /// Shell command that passes if the step worked
    check: Option<String>,
}

fn submit_plan(inbox: Rc<Inbox>, args: SubmitPlan) -> Result<Action> {
    ensure!(!args.goal.trim().is_empty(), "the goal is empty. State it, and submit again.");
    ensure!(
        (1..=MAX_STEPS).contains(&args.steps.len()),
        "give 1 to {MAX_STEPS} steps, and submit again."
    );

    let mut steps = Vec::new();
    for (NewStep { title, detail, check }, number) in args.steps.into_iter().zip(1..) {
        let is_complete = [&title, &detail].iter().all(|it| it.contains(char::is_alphanumeric));
        ensure!(
            is_complete,
            "step {number} is empty. Give it a title and a detail, and submit again."
        );
        if let Some(words) = undecided(&format!("{title}\n{detail}"))? {
            bail!(
                "step {number} is undecided (\"{words}\"). Nobody can be asked later: look it up, or \
                 decide and list the assumption. If it is text in a file, quote it."
            );
        }
        let check = check.filter(|command| !command.trim().is_empty());
        steps.push(Step { title: one_line(&title, 200), detail, check, ..Step::default() });
    }
    let (goal, assumptions) = (one_line(&args.goal, 1000), args.assumptions.unwrap_or_default());
    Ok(Action::new(async move {
        inbox.plan.set(Some(Plan { goal, assumptions, steps, ..Plan::default() }));
        Ok("The user will review the plan.".into())
    }))
}

/// The words with which a step puts off a decision, if it has any.
fn undecided(step: &str) -> Result<Option<String>> {
    let quoted = r#"`[^`]*`|"[^"]*"|\B'[^']*'\B|“[^”]*”"#; // "replace `TBD` with 2.0" is decided
    let lookalikes = r"(?i:make \S+ ask)|[等期对]待|访问"; // and so is 等待定时器
    let english = r"(?mi-u:\b(tbd|to be decided|to be determined|ask (the )?user)\b|^todo$)";
    let chinese = "待定|待确认|问用户|[与和向]用户确认";
    let rest = Regex::new(&format!("{quoted}|{lookalikes}"))?.replace_all(step, " ");
    Ok(Regex::new(&format!("{english}|{chinese}"))?.find(&rest).map(|it| it.as_str().into()))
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

fn finish_step(inbox: Rc<Inbox>, args: FinishStep) -> Result<Action> {
    let status = if args.status == Claim::Done { Status::Done } else { Status::Failed };
    Ok(Action::new(async move {
        inbox.outcome.set(Some((status, clip(&args.note, MAX_NOTE_BYTES).into())));
        Ok("Recorded.".into())
    }))
}
