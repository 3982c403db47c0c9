//! Doing: a turn of the loop for each step, each with its own limits.

use super::next::Next;
use super::part::finish_part;
use super::{report, review};
use crate::ending::{Ending, Stop};
use crate::frontend::{Answer, Choice, Event, Question};
use crate::permissions::Phase;
use crate::state::State;
use crate::step::{Status, Verdict};
use crate::store::changes::files_changed;
use crate::store::plan::Plan;
use crate::tool::Handback;
use crate::turn::Turn;
use crate::{act, agent, question};
use anyhow::Result;
use common::{Kind, Message, Outcome, Role, ToolCall};
use serde_json::json;
use text::clip;

const STEP: &str = include_str!("step.md");
const REFLECT: &str = include_str!("reflect.md");
const REMINDER: &str =
    "This step is still open. Finish it, see that it worked, then call finish_step.";
const REPAIR: &str = "The step's check failed. Mend what it shows, then call finish_step again.";
const INTERRUPTED: &str = "An earlier attempt was interrupted, and may have partly run.";
/// Of a check's output. It goes into prompts that compaction must keep whole.
const MAX_OUTPUT_BYTES: usize = 2000;

/// Does the next step of the plan, and records how it went.
pub async fn step(state: &mut State) -> Result<Next> {
    let plan = state.current_plan()?.clone();
    if plan.next >= plan.steps.len() {
        return Ok(Next::Reflect);
    }
    // This verdict stands if we never get further, as after a crash.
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

/// The model works, and says how it went. If it says "done", the step's check decides.
async fn carry_out(plan: &Plan, state: &mut State) -> Result<Verdict, Stop> {
    let step = &plan.steps[plan.next];
    let title = format!("{}: {}", plan.heading(), step.title);
    let briefing = format!("{}\n\n{STEP}", plan.briefing());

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

    // One try only: a model that has misunderstood the step would go on for ever.
    state.show(Event::Info(
        "The check failed, so the model gets one try at a repair.",
    ));
    let briefing = format!("{briefing}\n\n{REPAIR}\n{}", verdict.note);
    match attempt(&title, &briefing, state).await? {
        Some(claim) if claim.status == Status::Done => check(command, claim, state).await,
        _ => Ok(verdict),
    }
}

/// What the model claims of the step. `None` for prose, or for a claim that was made too soon.
async fn attempt(title: &str, briefing: &str, state: &mut State) -> Result<Option<Verdict>, Stop> {
    let mut turn = Turn::new(state);
    work(title, briefing, Phase::Step, state, &mut turn).await?;
    let Some(Handback::Step(claim)) = turn.handback else {
        return Ok(None);
    };
    // If another call of the same reply failed, the claim was made before that was known.
    let mut results = state
        .history
        .iter()
        .rev()
        .take_while(|it| it.role == Role::Tool);
    let too_soon = claim.status == Status::Done && results.any(Message::is_failure);
    Ok(if too_soon { None } else { Some(claim) })
}

/// The check is a command that the model wrote, so it is decided on like any other call.
async fn check(command: &str, claim: Verdict, state: &mut State) -> Result<Verdict, Stop> {
    let arguments = json!({"command": command, "timeout": state.limits.seconds()});
    let call = ToolCall::new("check", "run_command", &arguments.to_string());
    state.grants.phase = Phase::Check;
    let mut turn = Turn::new(state);
    let outcome = act::run_call(&call, None, state, &mut turn).await;
    turn.check_running()?;
    Ok(match outcome {
        Outcome::Done(_) => claim,
        Outcome::NotRun(_) => Verdict::new(Status::Unchecked, claim.note),
        Outcome::Failed(why) => {
            let why = clip(why.trim(), MAX_OUTPUT_BYTES);
            Verdict::new(Status::Failed, format!("Its check: {why}"))
        }
    })
}

/// Asks what to do about a step that has failed. `--yes` has no answer to that, so with nobody to
/// ask, the plan stops.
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

/// The model looks back over the work, once only. If asked again, it always finds something more.
pub async fn reflect(state: &mut State) -> Result<Next> {
    state.show(Event::Reflecting);
    let before = state.history.stored_length().await?;
    let briefing = format!("{}\n{REFLECT}", state.current_plan()?.describe());
    let mut turn = Turn::new(state);
    let mut remark = "";
    let mut ending = Ending::Done;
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
            ending = stop.ending();
        }
    }
    report::summarise(remark, state).await?;
    state.plan = None;
    Ok(Next::Leave(ending))
}

/// One turn of an accepted plan.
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
    state.history.add_date(&mut request); // a plan may be taken up days later

    state.grants.phase = phase;
    state.client.require_calls(phase == Phase::Step); // only finish_step ends a step
    let result = agent::run(request, state, turn).await;
    state.client.require_calls(false);

    finish_part(&result, state, turn).await?;
    state.current_plan()?.tokens += turn.budget().usage.total();
    result
}

fn pause(state: &State) -> Next {
    state.show(Event::Paused);
    Next::Leave(Ending::Interrupted)
}
