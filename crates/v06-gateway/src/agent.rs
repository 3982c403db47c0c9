//! The loop: ask the model, run the tools that it calls, give it the results, repeat.
//!
//! A model can only turn a list of messages into one more message. It remembers nothing, and it can
//! do nothing. It acts by writing a *tool call* in its reply, which we then carry out.
//!
//! Three words are used throughout. A *step* is one pass through the loop. A *turn* is all the
//! steps that one message from the user leads to. A *conversation* is all the turns that share a
//! history.

use crate::ending::Stop;
use crate::progress::repetition_warning;
use crate::state::State;
use crate::turn::Turn;
use crate::{act, ask, last_step, pictures};
use common::Message;

/// Works on `request` until the model answers, and returns the answer.
///
/// Every `?` is a reason to stop without one, such as a limit or Ctrl-C. [`Stop`] lists them all.
pub async fn run(request: Message, state: &mut State, turn: &mut Turn) -> Result<String, Stop> {
    state.history.push(request);
    loop {
        turn.start_step()?;
        state.take_in_messages().await;
        pictures::prepare(state, turn).await?;
        last_step::prepare(state, turn).await?;

        // Ask. The model is sent the whole history, and its reply becomes part of it.
        let reply = ask::ask_model(state, turn).await?;
        state.history.push(reply.message.clone());

        // A reply that is whole and calls no tool is the answer.
        if reply.is_answer() {
            return last_step::end_with(reply.message.text().into_owned(), state, turn);
        }

        // Act. Every call gets exactly one result, even if it fails or is refused. There is no `?`
        // here, because a provider refuses any history in which a call has no result.
        let flaw = reply.flaw.as_deref();
        for call in &reply.message.calls {
            let outcome = act::run_call(call, flaw, state, turn).await;
            state.history.push(Message::result(call, &outcome));
        }

        // A reply that was empty or cut off is sent back, so that the model can try again.
        if let Some(complaint) = reply.complaint() {
            state.history.push(complaint);
        }
        if turn.progress.needs_a_warning() {
            state.history.push(repetition_warning());
        }

        // A tool may have ended the turn, by handing back a plan or the verdict on a step.
        if state.handback.is_some() {
            return Ok(String::new());
        }
    }
}
