//! Deciding: the model looks and proposes, and the user says yes or no.

use super::next::Next;
use crate::agent::Agent;
use crate::frontend::{Event, Review};
use crate::state::State;
use crate::stop::Stop;
use crate::store::plan::Plan;
use crate::turn::{Handback, Turn};
use anyhow::Result;
use common::{ATTACHED, is_question, typed};

/// It goes with the message, because the system prompt must not change.
const EXPLORE: &str = include_str!("explore.md");
const REMINDER: &str = "Nothing has been changed, and you have submitted no plan. Use submit_plan \
                        now, with a step for each change that this message asks for:";
pub const TERMS: &str = "Accepting approves write_file and edit_file for as long as this plan runs.\n\
                         Commands keep their usual rules.";
pub const WHAT_SHOULD_CHANGE: &str = "What should change?";

pub async fn explore(text: &str, agent: &Agent, state: &mut State) -> Result<Next> {
    state.set_planning(true);
    state.history.create()?;
    state.save_plan()?; // so that a crash can't switch plan mode off

    let mut turn = Turn::new(state, agent.limits);
    let mut ending = agent.run(&format!("{text}{ATTACHED}{EXPLORE}"), &mut turn).await;
    let has_only_answered = ending.is_ok() && !turn.has_handed_back();
    if turn.state.permissions.hints && has_only_answered && !is_question(text) {
        ending = remind(text, agent, &mut turn).await;
    }
    let Some(Handback::Plan(new)) = turn.handback.take() else {
        let status = turn.finish(&ending); // a plain answer, or a limit
        mention_plan(state);
        return Ok(Next::Leave(status));
    };
    turn.finish_part(&ending);
    let tokens = turn.budget.borrow().usage.total();
    adopt(new, state);
    state.current_plan()?.tokens += tokens;
    Ok(Next::Review)
}

/// By the time that a small model has read the files, it has lost sight of the request. So the
/// reminder ends with it.
async fn remind(text: &str, agent: &Agent, turn: &mut Turn<'_>) -> Result<String, Stop> {
    turn.show(Event::Notice("The model has made no plan, so it is asked once more."));
    turn.progress.take(); // or its answer would count as a step that went nowhere
    agent.run(&format!("{ATTACHED}{REMINDER} {}", typed(text)), turn).await
}

/// A plan that is not accepted is being revised. An accepted one gives way.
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

pub fn mention_plan(state: &State) {
    if let Some(plan) = &state.plan {
        let advice = "/plan go lets you run, change or cancel it";
        let warning = format!("Still waiting, as it was: {} ({advice})", plan.goal);
        state.frontend.show(Event::Warning(&warning));
    }
}

/// The answer comes from the frontend. Nothing in the history is read here.
pub async fn review(state: &mut State) -> Result<Next> {
    let plan = state.current_plan()?.clone();
    state.frontend.show(Event::Proposed(&plan));
    match ask_for_review(&plan, state).await {
        Review::Accept => accept(state),
        Review::Modify(feedback) if feedback.is_empty() => Ok(Next::Review),
        Review::Modify(feedback) => replan(&feedback, state),
        Review::Cancel => {
            state.plan = None;
            state.frontend.show(Event::Info("The plan is cancelled."));
            Ok(Next::Leave(0))
        }
        Review::Later => {
            state.frontend.show(Event::Info("The plan is kept; /plan go takes it up again."));
            Ok(Next::Leave(Stop::Interrupted.exit_status()))
        }
        Review::Unattended => {
            state.frontend.show(Event::Answered(&plan.describe()));
            let advice = "The plan is waiting. To run it: --continue --yes, and your other flags";
            state.frontend.show(Event::Info(advice));
            Ok(Next::Leave(0))
        }
    }
}

async fn ask_for_review(plan: &Plan, state: &State) -> Review {
    let question = if !plan.accepted {
        "Run this plan?".to_owned()
    } else if plan.next < plan.steps.len() {
        format!("Go on from step {}?", plan.next + 1)
    } else {
        "Go on with the reflection?".to_owned()
    };
    let review = state.ask(state.frontend.review(&question)).await.unwrap_or(Review::Later);
    let trace = &state.trace;
    match &review {
        Review::Accept => trace.choice(&question, "accept"),
        Review::Modify(feedback) => {
            trace.choice(&question, "modify");
            trace.choice(WHAT_SHOULD_CHANGE, feedback);
        }
        Review::Cancel => trace.choice(&question, "cancel"),
        Review::Later | Review::Unattended => trace.choice(&question, "no answer"),
    }
    review
}

/// Whatever comes back has to be accepted again.
pub fn replan(reason: &str, state: &mut State) -> Result<Next> {
    let plan = state.current_plan()?;
    plan.accepted = false;
    let ask = "Submit a revised plan, with only the steps that are still to do.";
    Ok(Next::Explore(format!("{reason}{ATTACHED}{}\n{ask}", plan.describe())))
}

fn accept(state: &mut State) -> Result<Next> {
    let messages = state.history.originals()?.len();
    if state.is_planning() {
        state.set_planning(false);
        state.frontend.show(Event::Info("The plan is accepted, so plan mode is off."));
    }
    let plan = state.current_plan()?;
    plan.accepted = true;
    plan.first_message.get_or_insert(messages);
    Ok(Next::Step)
}
