//! Carries out an accepted plan. Each step of the plan gets its own turn, with its own limits.

use super::next::Next;
use super::part::finish_part;
use super::{report, review};
use crate::ending::{Ending, Stop};
use crate::frontend::{Answer, Choice, Event, Question};
use crate::grants::Phase;
use crate::state::State;
use crate::step::{Status, Verdict};
use crate::store::changes::files_changed;
use crate::store::plan::Plan;
use crate::team::routing::hand_over;
use crate::tool::Handback;
use crate::turn::Turn;
use crate::{act, agent, question};
use anyhow::Result;
use common::{Kind, Message, Outcome, Role, ToolCall};
use serde_json::json;
use text::clip;

/// The instructions that the model gets with each step.
const STEP: &str = include_str!("step.md");
/// The instructions for the reflection, in which the model reviews the finished work.
const REFLECT: &str = include_str!("reflect.md");
/// Sent when a turn has ended without a valid call to `finish_step`.
const REMINDER: &str =
    "This step is still open. Finish it, see that it worked, then call finish_step.";
/// Sent, with the check's output, when a step's check has failed.
const REPAIR: &str = "The step's check failed. Mend what it shows, then call finish_step again.";
/// The note that a step has while it runs. It remains if the step never ends.
const INTERRUPTED: &str = "An earlier attempt was interrupted, and may have partly run.";
/// The most that is kept of a check's output. The output goes into requests that compaction must
/// keep whole, so it has to be short.
const MAX_OUTPUT_BYTES: usize = 2000;
/// How long a check may run, unless the user has given a time limit.
const CHECK_SECONDS: usize = 600;

/// Does the next step of the plan, and records how it went.
pub async fn step(state: &mut State) -> Result<Next> {
    let plan = state.current_plan()?.clone();
    if plan.next >= plan.steps.len() {
        // A reflection looks for what has fallen between the steps, so one step needs none.
        return Ok(if plan.steps.len() > 1 {
            Next::Reflect
        } else {
            Next::Conclude
        });
    }
    // This verdict is stored before the work starts, so that it remains after a crash or Ctrl-C.
    state
        .current_plan()?
        .record(Verdict::new(Status::Pending, INTERRUPTED));
    state.save_plan().await?;
    state.show(Event::StepStarted(&plan));

    let verdict = match carry_out(&plan, state).await {
        Ok(verdict) => verdict,
        Err(Stop::Interrupted) => return Ok(pause(state)),
        Err(stop) => Verdict::new(Status::Failed, stop.to_string()),
    };
    state.show(Event::StepEnded(&plan, &verdict));
    let mut next = Next::Step;
    if verdict.status == Status::Failed {
        // The model can't see the plan's record, and the user may well ask it what went wrong.
        let news = format!("{} has failed. {}", plan.heading(), verdict.note);
        state.history.push(Message::of_kind(Kind::Remark, news));
        next = Next::Recover;
    }
    state.current_plan()?.record(verdict);
    Ok(next)
}

/// Has the model do the current step and say how it went. If the model says "done" and the step has
/// a check, the check decides the verdict.
async fn carry_out(plan: &Plan, state: &mut State) -> Result<Verdict, Stop> {
    let step = &plan.steps[plan.next];
    let title = format!("{}: {}", plan.heading(), step.title);
    let instructions = match &step.agent {
        Some(name) => hand_over(name, plan.briefing(), state).await?,
        None => STEP.to_owned(),
    };
    let briefing = format!("{}\n\n{instructions}", plan.briefing());

    let mut claim = attempt(&title, &briefing, state).await?;
    if claim.is_none() {
        claim = attempt(&format!("{REMINDER} {title}"), &briefing, state).await?;
    }
    let Some(claim) = claim else {
        return Ok(Verdict::new(
            Status::Failed,
            "The model gave no valid finish_step.",
        ));
    };
    let Some(command) = step.check.as_ref().filter(|_| claim.status == Status::Done) else {
        return Ok(claim);
    };
    let verdict = check(command, claim, state).await?;
    if verdict.status != Status::Failed {
        return Ok(verdict);
    }

    // The model gets only one repair. If it has misunderstood the step, it could try for ever.
    state.show(Event::Info(
        "The check failed, so the model gets one try at a repair.",
    ));
    let briefing = format!("{briefing}\n\n{REPAIR}\n{}", verdict.note);
    match attempt(&title, &briefing, state).await? {
        Some(claim) if claim.status == Status::Done => check(command, claim, state).await,
        _ => Ok(verdict),
    }
}

/// Runs one turn for the step, and returns the verdict that the model claims. Returns `None` if the
/// model did not call `finish_step`, or said "done" in a reply in which another call failed.
async fn attempt(title: &str, briefing: &str, state: &mut State) -> Result<Option<Verdict>, Stop> {
    let mut turn = Turn::new(state);
    let result = work(title, briefing, Phase::Step, state, &mut turn).await;
    // This is taken even after an error, or it would end the next turn too.
    let handback = state.handback.take();
    result?;
    let Some(Handback::Step(claim)) = handback else {
        return Ok(None);
    };
    // The results at the end of the history belong to the last reply. If one of them is a failure,
    // the model made its claim before it could know of that failure.
    let mut results = state
        .history
        .iter()
        .rev()
        .take_while(|it| it.role == Role::Tool);
    let too_soon = claim.status == Status::Done && results.any(Message::is_failure);
    Ok(if too_soon { None } else { Some(claim) })
}

/// Runs a step's check, and returns `claim` if the check passes. The model wrote the command, so it
/// goes through the same permission checks as any other call.
async fn check(command: &str, claim: Verdict, state: &mut State) -> Result<Verdict, Stop> {
    let seconds = state.limits.max_seconds.unwrap_or(CHECK_SECONDS);
    let arguments = json!({"command": command, "timeout": seconds});
    let call = ToolCall::new("check", "run_command", &arguments.to_string());
    state.grants.phase = Phase::Check;
    let mut turn = Turn::new(state);
    let outcome = act::run_call(&call, None, state, &mut turn).await;
    // Ctrl-C or the time limit is returned as a `Stop`, and not as a failure of the check.
    turn.check_running()?;
    Ok(match outcome {
        Outcome::Done(_) => claim,
        Outcome::NotRun(why) => {
            // The reason is worded for the model, and may end in a list of its tools.
            let why = why.split(" Your tools:").next().unwrap_or_default();
            Verdict::new(
                Status::Unchecked,
                format!("Its check was {why} {}", claim.note),
            )
        }
        Outcome::Failed(why) => {
            let why = clip(why.trim(), MAX_OUTPUT_BYTES);
            Verdict::new(Status::Failed, format!("Its check: {why}"))
        }
    })
}

/// Asks the user what to do about a step that has failed. `--yes` does not answer this question, so
/// the plan stops if there is nobody to ask.
pub async fn recover(state: &mut State) -> Result<Next> {
    let question = Question::new(
        "What now?",
        &[Choice::Retry, Choice::Skip, Choice::Replan, Choice::Stop],
    );
    match question::ask_a_person(&question, state.frontend.as_ref(), &state.trace).await {
        Answer::Chosen(Choice::Retry, _) => Ok(Next::Step),
        Answer::Chosen(Choice::Skip, _) => {
            let plan = state.current_plan()?;
            let why = format!("after failing: {}", plan.steps[plan.next].note);
            plan.record(Verdict::new(Status::Skipped, why));
            Ok(Next::Step)
        }
        Answer::Chosen(Choice::Replan, _) => review::replan(
            Message::user("That step failed. Use what you have learnt."),
            state,
        ),
        _ => {
            report::summarise("", state).await?;
            Ok(Next::Leave(Ending::Unfinished))
        }
    }
}

/// Has the model review the finished work, and then ends the plan with a summary. The review
/// happens only once, because a model that is asked again always finds something more to change.
pub async fn reflect(state: &mut State) -> Result<Next> {
    state.show(Event::Reflecting);
    let before = state.history.stored_length().await?;
    let briefing = format!("{}\n{REFLECT}", state.current_plan()?.describe());
    let mut turn = Turn::new(state);
    let mut remark = "";
    let mut stopped = None;
    match work("Reflect.", &briefing, Phase::Accepted, state, &mut turn).await {
        Ok(answer) => {
            state.show(Event::Answered(&answer));
            if !files_changed(&state.history.work_since(before).await?).is_empty() {
                remark = "The reflection changed files, and no check has run since.";
            }
        }
        Err(Stop::Interrupted) => return Ok(pause(state)),
        Err(stop) => {
            remark = "The reflection did not finish.";
            stopped = Some(stop.ending());
        }
    }
    let ending = conclude(remark, state).await?;
    Ok(Next::Leave(stopped.unwrap_or(ending)))
}

/// Ends the plan with a summary. It counts as done only if nothing that was asked for is missing.
pub async fn conclude(remark: &str, state: &mut State) -> Result<Ending> {
    report::summarise(remark, state).await?;
    let is_complete = state.plan.take().is_some_and(|plan| plan.is_complete());
    Ok(if is_complete {
        Ending::Done
    } else {
        Ending::Unfinished
    })
}

/// Runs one turn of an accepted plan with the permissions of `phase`, and adds the turn's tokens to
/// the plan's total.
async fn work(
    title: &str,
    briefing: &str,
    phase: Phase,
    state: &mut State,
    turn: &mut Turn,
) -> Result<String, Stop> {
    // The model wrote the title, so this is not a message that the user has typed.
    let mut request = Message::user(title);
    request.add(Kind::Instructions, briefing);
    // A plan may be continued days later, so the model may need to be told the date again.
    state.history.add_date(&mut request);

    state.grants.phase = phase;
    state.client.require_calls(phase == Phase::Step); // only finish_step ends a step
    let result = agent::run(request, state, turn).await;
    state.client.require_calls(false);

    finish_part(&result, state, turn).await?;
    state.current_plan()?.tokens += turn.budget().usage.total();
    result
}

/// Stops the work after Ctrl-C. The plan is kept, so that `/plan go` can continue it.
fn pause(state: &State) -> Next {
    state.show(Event::Paused);
    Next::Leave(Ending::Interrupted)
}
