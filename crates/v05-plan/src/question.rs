//! Asking the user. Every question goes through one of these two functions.
//!
//! They are on the agent's side of the frontend. So no frontend has to know what `--yes` means, and
//! none can forget to put an answer in the trace.

use crate::frontend::{Answer, Frontend, Question};
use crate::state::State;
use trace::Trace;

/// Asks, unless the user has given `--yes`. That picks the question's first choice.
pub async fn ask(question: &Question, state: &State) -> Answer {
    if !state.grants.assumes_yes {
        return ask_a_person(question, state.frontend.as_ref(), &state.trace).await;
    }
    state.frontend.show_assumed(question).await;
    let answer = Answer::Chosen(question.choices[0], String::new());
    state
        .trace
        .choice(&question.text, question.word_for(&answer));
    answer
}

/// Asks, whatever the flags say.
pub async fn ask_a_person(question: &Question, frontend: &dyn Frontend, trace: &Trace) -> Answer {
    // The user may stop the work instead of answering.
    let cancellation = frontend.cancellation();
    let answer = cancellation
        .run_until_cancelled(frontend.ask(question))
        .await;
    let answer = answer.unwrap_or(Answer::Interrupted);
    trace.choice(&question.text, question.word_for(&answer));
    answer
}
