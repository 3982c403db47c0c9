//! Decides what to do. The model reads and proposes a plan, and the user accepts, changes or
//! cancels it.

use super::next::Next;
use super::part::finish_part;
use crate::ending::Ending;
use crate::frontend::{Answer, Choice, Event, Question};
use crate::state::State;
use crate::store::plan::Plan;
use crate::tool::Handback;
use crate::turn::Turn;
use crate::{hints, question};
use anyhow::Result;
use common::{Kind, Message};

/// The instructions for plan mode. They are added to the user's message, because a change to the
/// system prompt would make the provider's cache useless.
const EXPLORE: &str = include_str!("explore.md");
/// Tells the user what they approve when they accept a plan.
pub const TERMS: &str = "Accepting approves write_file and edit_file for as long as this plan runs.\n\
                         Commands keep their usual rules.";
pub const WHAT_SHOULD_CHANGE: &str = "What should change?";

/// Runs one turn in plan mode. If the model submits a plan, the user reviews it next. Otherwise the
/// turn ends like any other.
pub async fn explore(mut request: Message, state: &mut State) -> Result<Next> {
    state.set_planning(true);
    state.history.save().await?;
    // The mode is stored before the turn starts, so that it is still on after a crash.
    state.save_plan().await?;

    request.add(Kind::Instructions, EXPLORE);
    let mut turn = Turn::new(state);
    let result = hints::run(request, state, &mut turn).await;
    let Some(Handback::Plan(new)) = state.handback.take() else {
        // There is no plan. The model has given a plain answer, or the turn was stopped.
        let ending = turn.finish(&result, state).await;
        mention_plan(state);
        return Ok(Next::Leave(ending));
    };
    finish_part(&result, state, &mut turn).await?;
    adopt(new, state);
    let plan = state.current_plan()?;
    plan.tokens += turn.budget().usage.total();
    // If nothing is left that can be done, there is nothing to accept.
    Ok(if plan.next < plan.steps.len() {
        Next::Review
    } else {
        Next::Conclude
    })
}

/// Makes `new` the session's plan. If the session has a plan that is not accepted, `new` is a
/// revision of it. If it has an accepted plan, `new` replaces that plan and the user is warned.
fn adopt(new: Plan, state: &mut State) {
    match &mut state.plan {
        Some(old) if !old.accepted => old.revise(new),
        Some(old) => {
            let warning = format!("This replaces the plan for: {}", old.goal);
            state.frontend.show(Event::Warning(&warning));
            *old = new;
        }
        None => state.plan = Some(new),
    }
}

/// Reminds the user of a plan that is waiting, if there is one.
pub fn mention_plan(state: &State) {
    if let Some(plan) = &state.plan {
        let advice = "/plan go lets you run, change or cancel it";
        let warning = format!("Still waiting, as it was: {} ({advice})", plan.goal);
        state.frontend.show(Event::Warning(&warning));
    }
}

/// Shows the plan, and asks the user whether to run it. The answer comes from the frontend and
/// never from the history, so the model can't accept its own plan.
pub async fn review(state: &mut State) -> Result<Next> {
    let plan = state.current_plan()?.clone();
    state.frontend.show(Event::Proposed(&plan));
    match question::ask(&question_about(&plan), state).await {
        Answer::Chosen(Choice::Accept, _) => accept(state).await,
        Answer::Chosen(Choice::Modify, feedback) => {
            state.trace.choice(WHAT_SHOULD_CHANGE, &feedback);
            if feedback.is_empty() {
                return Ok(Next::Review);
            }
            let feedback = Message::of_kind(Kind::Typed, feedback);
            state.note_hosts(&feedback);
            replan(feedback, state)
        }
        Answer::Chosen(Choice::Cancel, _) => {
            state.plan = None;
            state.show(Event::Info("The plan is cancelled."));
            Ok(Next::Leave(Ending::Done))
        }
        // The user has left the question open.
        Answer::Chosen(..) | Answer::Interrupted => {
            state.show(Event::Info("The plan is kept; /plan go takes it up again."));
            Ok(Next::Leave(Ending::Interrupted))
        }
        Answer::Nobody => {
            state.show(Event::Answered(&plan.describe()));
            let advice = "The plan is waiting. To run it: --continue --yes, and your other flags";
            state.show(Event::Info(advice));
            Ok(Next::Leave(Ending::Done))
        }
    }
}

/// Asks whether to start the plan, or whether to continue it if it is already accepted.
fn question_about(plan: &Plan) -> Question {
    let text = if !plan.accepted {
        "Run this plan?".to_owned()
    } else if plan.next < plan.steps.len() {
        format!("Go on from step {}?", plan.next + 1)
    } else {
        "Finish the plan?".to_owned()
    };
    Question::new(&text, &[Choice::Accept, Choice::Modify, Choice::Cancel])
}

/// Sends the plan back to the model with the `reason` for changing it. The user must accept the
/// revised plan before it runs.
pub fn replan(mut reason: Message, state: &mut State) -> Result<Next> {
    let plan = state.current_plan()?;
    plan.accepted = false;
    let ask = "Submit a revised plan, with only the steps that are still to do.";
    reason.add(Kind::Remark, format!("{}\n{ask}", plan.describe()));
    Ok(Next::Explore(reason.into()))
}

/// Marks the plan as accepted, and switches plan mode off so that the steps can change files.
async fn accept(state: &mut State) -> Result<Next> {
    let messages = state.history.stored_length().await?;
    if state.is_planning() {
        state.set_planning(false);
        state.show(Event::Info("The plan is accepted, so plan mode is off."));
    }
    let plan = state.current_plan()?;
    plan.accepted = true;
    // A plan that is accepted again keeps its first position, so its summary covers all its work.
    plan.first_message.get_or_insert(messages);
    Ok(Next::Step)
}
