//! What happens when a turn comes to a limit.
//!
//! Work that is simply cut off leaves the user to guess how far it got. So the last step within a
//! limit asks the model to say where things stand. If the limit is only a default, a person is
//! first asked whether the turn may go on.

use crate::ending::Stop;
use crate::frontend::{Answer, Choice, Event, Question};
use crate::limits::Budget;
use crate::question;
use crate::state::State;
use crate::turn::Turn;
use common::{Kind, Message};

const SUM_UP: &str = "You have reached a limit, and this is your last reply. Say where things \
                      stand: what is done, what is not, and what should come next.";
const GO_ON: &str = "The user has raised the limit, so go on. Repeat the calls that were not run.";

/// Call once a step has been counted, and before its request.
pub async fn prepare(state: &mut State, turn: &mut Turn) -> Result<(), Stop> {
    let mut reached = turn.limits_reached();
    // A limit that the user gave goes first, since no answer can raise it.
    reached.sort_by_key(|stop| turn.limits.is_default(stop));
    let Some(stop) = reached.into_iter().next() else {
        return Ok(());
    };

    if turn.limits.is_default(&stop) && may_go_on(state, turn).await? {
        if turn.budget().has_refused_a_call {
            state.history.push(Message::of_kind(Kind::Remark, GO_ON));
        }
        turn.raise_limits();
        return Ok(());
    }
    state.history.push(Message::of_kind(Kind::Remark, SUM_UP));
    turn.last_step_for = Some(stop);
    Ok(())
}

/// `--yes` does not answer this question, or nothing would stop a run that nobody watches.
async fn may_go_on(state: &State, turn: &Turn) -> Result<bool, Stop> {
    let Budget {
        steps,
        calls,
        usage,
        ..
    } = turn.budget();
    let steps = steps - 1; // this one is counted, but has not been taken
    let minutes = turn.clock.elapsed().as_secs() / 60;
    let mut question = Question::new(
        "This turn has reached its limit. Go on?",
        &[Choice::Yes, Choice::No],
    );
    question.preview = format!("Spent: {steps} steps, {calls} tool calls, {usage}, {minutes} min");

    match question::ask_a_person(&question, state.frontend.as_ref(), &state.trace).await {
        Answer::Chosen(Choice::Yes, _) => Ok(true),
        Answer::Interrupted => Err(Stop::Interrupted),
        _ => Ok(false),
    }
}

/// Ends the loop with `answer`. If it only says where things stand, the user is shown it, but the
/// turn has still stopped at its limit.
pub fn end_with(answer: String, state: &State, turn: &mut Turn) -> Result<String, Stop> {
    let Some(stop) = turn.last_step_for.take() else {
        return Ok(answer);
    };
    state.show(Event::Answered(&answer));
    Err(stop)
}
