//! Doing: a turn of the loop for each step, each with its own limits.

use super::next::Next;
use super::{report, review};
use crate::agent::{Agent, DELEGATE};
use crate::frontend::{Event, Recovery};
use crate::state::{Phase, State};
use crate::stop::Stop;
use crate::store::plan::{APPROVED, Plan, Status, Verdict};
use crate::turn::{Handback, Turn};
use anyhow::{Result, anyhow};
use common::{ATTACHED, Message, Outcome, Role, ToolCall};
use serde_json::json;
use text::clip;

const STEP: &str = include_str!("step.md");
const REFLECT: &str = include_str!("reflect.md");
const HANDED_OVER: &str = include_str!("handed_over.md");
const REMINDER: &str =
    "This step is still open. Finish it, see that it worked, then call finish_step.";
const REPAIR: &str = "The step's check failed. Mend what it shows, then call finish_step again.";
const INTERRUPTED: &str = "An earlier attempt was interrupted, and may have partly run.";
const FAILED: u8 = 3;
/// Of a check's output. It goes into prompts that compaction must keep whole.
const MAX_OUTPUT_BYTES: usize = 2000;

pub async fn step(agent: &Agent, state: &mut State) -> Result<Next> {
    let plan = state.current_plan()?.clone();
    let Some(step) = plan.steps.get(plan.next) else { return Ok(Next::Reflect) };
    // This stands if we never get further.
    state.current_plan()?.record(Verdict::new(Status::Pending, INTERRUPTED));
    state.save_plan()?;
    state.frontend.show(Event::StepStarted(&plan));

    let work = async {
        let instructions = match &step.agent {
            Some(name) => hand_over(name, &plan, agent, state).await?,
            None => STEP.to_owned(),
        };
        let (heading, briefing) = (plan.heading(), plan.briefing());
        let prompt = format!("{heading}: {}{ATTACHED}{briefing}\n\n{instructions}", step.title);
        carry_out(&prompt, step.check.as_deref(), agent, state).await
    };
    let verdict = match work.await {
        Ok(verdict) => verdict,
        Err(Stop::Interrupted) => return Ok(pause(state)),
        Err(stop) => Verdict::new(Status::Failed, stop.to_string()),
    };
    state.frontend.show(Event::StepEnded(&plan, &verdict));
    let mut next = Next::Step;
    if verdict.status == Status::Failed {
        // The model can't see the plan's record, and the user may well ask it what went wrong.
        let news = format!("{ATTACHED}{} has failed. {}", plan.heading(), verdict.note);
        state.history.push(Message::user(news))?;
        next = Next::Recover;
    }
    state.current_plan()?.record(verdict);
    Ok(next)
}

/// The step's agent does the work. Returns what to tell our own model, which says how it went.
async fn hand_over(
    name: &str,
    plan: &Plan,
    agent: &Agent,
    state: &mut State,
) -> Result<String, Stop> {
    let task = format!("{}\n\nYour task is step {} alone.", plan.briefing(), plan.next + 1);
    let arguments = json!({"agent": name, "task": task});
    let call = ToolCall::new("step", DELEGATE, &arguments.to_string());
    let mut turn = Turn::new(state, agent.limits);
    turn.approved = APPROVED;
    let outcome = agent.act(&call, None, &turn).await;
    turn.state.current_plan()?.tokens += turn.budget.borrow().usage.total();
    turn.check_running()?;
    let report = clip(outcome.detail(), MAX_OUTPUT_BYTES);
    if !outcome.is_done() {
        return Err(Stop::Failed(anyhow!("{report}")));
    }
    Ok(format!("{HANDED_OVER}\n{report}"))
}

/// The model works, and says how it went. If it says "done", the step's check has the last word.
async fn carry_out(
    prompt: &str,
    command: Option<&str>,
    agent: &Agent,
    state: &mut State,
) -> Result<Verdict, Stop> {
    let mut claim = attempt(prompt, agent, state).await?;
    if claim.is_none() {
        claim = attempt(&format!("{REMINDER} {prompt}"), agent, state).await?;
    }
    let Some(claim) = claim else {
        return Ok(Verdict::new(Status::Failed, "The model gave no valid finish_step."));
    };
    let Some(command) = command.filter(|_| claim.status == Status::Done) else { return Ok(claim) };
    let verdict = check(command, claim, agent, state).await?;
    if verdict.status != Status::Failed {
        return Ok(verdict);
    }
    // One try only: a model that has misunderstood the step would go on for ever.
    state.frontend.show(Event::Info("The check failed, so the model gets one try at a repair."));
    match attempt(&format!("{prompt}\n\n{REPAIR}\n{}", verdict.note), agent, state).await? {
        Some(claim) if claim.status == Status::Done => check(command, claim, agent, state).await,
        _ => Ok(verdict),
    }
}

/// What the model claims of the step. `None` for prose, or for a claim that was made too soon.
async fn attempt(prompt: &str, agent: &Agent, state: &mut State) -> Result<Option<Verdict>, Stop> {
    let mut turn = Turn::new(state, agent.limits);
    work(prompt, Phase::Step, agent, &mut turn).await?;
    let Some(Handback::Step(claim)) = turn.handback.take() else { return Ok(None) };
    // If another call of the same reply failed, the claim was made before that was known.
    let mut results = state.history.view().iter().rev().take_while(|it| it.role == Role::Tool);
    let too_soon = claim.status == Status::Done && results.any(Message::is_failure);
    Ok(if too_soon { None } else { Some(claim) })
}

/// The check is a command that the model wrote, so it takes the same road as any other call.
async fn check(
    command: &str,
    claim: Verdict,
    agent: &Agent,
    state: &mut State,
) -> Result<Verdict, Stop> {
    let arguments = json!({"command": command, "timeout": agent.limits.seconds()});
    let call = ToolCall::new("check", "run_command", &arguments.to_string());
    let turn = Turn::new(state, agent.limits);
    let outcome = agent.act(&call, None, &turn).await;
    turn.check_running()?;
    Ok(match outcome {
        Outcome::Done(_) => claim,
        Outcome::NotRun(_) => Verdict::new(Status::Unchecked, claim.note),
        Outcome::Failed(why) => Verdict::new(
            Status::Failed,
            format!("Its check: {}", clip(why.trim(), MAX_OUTPUT_BYTES)),
        ),
    })
}

pub async fn recover(state: &mut State) -> Result<Next> {
    let question = "What now?";
    let recovery = state.ask(state.frontend.recover(question)).await.unwrap_or(Recovery::Stop);
    state.trace.choice(question, &format!("{recovery:?}").to_lowercase());
    match recovery {
        Recovery::Retry => Ok(Next::Step),
        Recovery::Skip => {
            let plan = state.current_plan()?;
            let why = format!("after failing: {}", plan.steps[plan.next].note);
            plan.record(Verdict::new(Status::Skipped, why));
            Ok(Next::Step)
        }
        Recovery::Replan => review::replan("That step failed. Use what you have learnt.", state),
        Recovery::Stop => {
            report::summarise("", state)?;
            Ok(Next::Leave(FAILED))
        }
    }
}

/// Once only: a model that is asked again always finds something more.
pub async fn reflect(agent: &Agent, state: &mut State) -> Result<Next> {
    state.frontend.show(Event::Reflecting);
    let before = state.history.originals()?.len();
    let prompt = format!("Reflect.{ATTACHED}{}\n{REFLECT}", state.current_plan()?.describe());
    let ending = work(&prompt, Phase::Chat, agent, &mut Turn::new(state, agent.limits)).await;
    let (mut remark, mut status) = ("", 0);
    match ending {
        Ok(answer) => {
            state.frontend.show(Event::Answered(&answer));
            if !state.history.files_changed(before)?.is_empty() {
                remark = "The reflection changed files, and no check has run since.";
            }
        }
        Err(Stop::Interrupted) => return Ok(pause(state)),
        Err(stop) => {
            remark = "The reflection did not finish.";
            status = stop.exit_status();
        }
    }
    report::summarise(remark, state)?;
    state.plan = None;
    Ok(Next::Leave(status))
}

/// One turn of an accepted plan.
async fn work(
    prompt: &str,
    phase: Phase,
    agent: &Agent,
    turn: &mut Turn<'_>,
) -> Result<String, Stop> {
    turn.approved = APPROVED;
    turn.state.phase = phase;
    turn.state.client.require_calls(phase == Phase::Step); // only finish_step ends a step
    turn.progress.borrow_mut().may_claim_change = true; // earlier steps have made theirs
    let prompt = turn.state.history.dated(prompt); // a plan may be taken up days later
    let ending = agent.run(&prompt, turn).await;
    turn.state.client.require_calls(false);
    turn.state.phase = Phase::Chat;
    turn.finish_part(&ending);
    turn.state.current_plan()?.tokens += turn.budget.borrow().usage.total();
    ending
}

fn pause(state: &State) -> Next {
    state.frontend.show(Event::Paused);
    Next::Leave(Stop::Interrupted.exit_status())
}
