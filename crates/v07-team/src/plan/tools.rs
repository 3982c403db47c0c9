//! A plan and a step's outcome arrive as tool calls, so we never have to guess at prose.

use crate::agent::DELEGATE;
use crate::registry::{Registry, Tool};
use crate::state::Phase;
use crate::store::plan::{Plan, Status, Step, Verdict};
use crate::team::Team;
use crate::turn::{Handback, Turn};
use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;
use text::{clip, one_line};

const MAX_STEPS: usize = 10;
const MAX_NOTE_BYTES: usize = 1000;

pub fn register(registry: &mut Registry, team: Rc<Team>) -> Result<()> {
    let submit = Tool::read("submit_plan", async move |args, turn| submit_plan(args, &team, turn));
    registry.add(Tool { phase: Some(Phase::Planning), ..submit })?;
    registry.add(Tool { phase: Some(Phase::Step), ..Tool::read("finish_step", finish_step) })
}

/// Give the user a plan to review. Use it whenever the user wants a file changed or created.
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
    /// Shell command that only tests, and passes if the step worked
    check: Option<String>,
    /// Omit unless one of the agents of `delegate` should do it
    agent: Option<String>,
}

fn submit_plan(args: SubmitPlan, team: &Team, turn: &Turn<'_>) -> Result<String> {
    ensure!(!args.goal.trim().is_empty(), "the goal is empty. State it, and submit again.");
    ensure!(
        (1..=MAX_STEPS).contains(&args.steps.len()),
        "give 1 to {MAX_STEPS} steps, and submit again."
    );

    let mut steps = Vec::new();
    for (NewStep { title, detail, check, agent }, number) in args.steps.into_iter().zip(1..) {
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
        let may_delegate = turn.state.permissions.includes(DELEGATE);
        let agent = agent.filter(|name| may_delegate && !name.trim().is_empty());
        if let Some(name) = &agent {
            team.roster
                .get(name)
                .with_context(|| format!("leave out step {number}'s agent, or mend it"))?;
        }
        steps.push(Step { title: one_line(&title, 200), detail, check, agent, ..Step::default() });
    }
    let (goal, assumptions) = (one_line(&args.goal, 1000), args.assumptions.unwrap_or_default());
    let plan = Plan { goal, assumptions, steps, ..Plan::default() };
    turn.handback.replace(Some(Handback::Plan(plan)));
    Ok("The user will review the plan.".into())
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

async fn finish_step(args: FinishStep, turn: &Turn<'_>) -> Result<String> {
    let status = if args.status == Claim::Done { Status::Done } else { Status::Failed };
    let verdict = Verdict::new(status, clip(&args.note, MAX_NOTE_BYTES));
    turn.handback.replace(Some(Handback::Step(verdict)));
    Ok("Recorded.".into())
}
