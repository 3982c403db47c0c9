//! Gives a lane's letters to its conversation. There is one worker to a lane, which is all that it
//! takes to have one turn at a time.

use super::lane::Lane;
use super::open::Opener;
use super::shared::log;
use crate::conversation::Conversation;
use crate::store::inbox::Letter;
use anyhow::Result;
use channels::Activity;
use common::llm::Message;
use common::run::Response;
use common::text::{fenced, one_line};
use std::rc::Rc;
use std::time::Duration;
use tokio::time::sleep;

const IDLE: Duration = Duration::from_secs(30 * 60);

/// Returns when the lane has been idle for long enough. Its conversation is then only on disk.
pub async fn run(lane: &Rc<Lane>, opener: &Opener) {
    let (ending, mut conversation) = (&lane.shared.ending, None);
    while wait_for_letter(lane).await {
        lane.take_place().await;
        if ending.is_cancelled() {
            break; // what is waiting stays stored, for the next start
        }
        lane.cancellation.replace(ending.child_token());
        if let Some(letter) = insist(|| lane.start_next(|_| true)).await {
            let outcome = answer(&letter, &mut conversation, lane, opener).await;
            lane.close_question("no answer"); // one that `/stop` has left open
            report(outcome, lane);
            insist(|| lane.finish()).await;
        }
        lane.place.take();
        lane.show_work(Activity::Idle);
    }
}

/// False if it is time for the lane to go instead.
pub async fn wait_for_letter(lane: &Lane) -> bool {
    while lane.waiting() == 0 {
        let idle_place = lane.shared.idle_places.try_acquire();
        if lane.job.is_some() || idle_place.is_err() {
            return false;
        }
        tokio::select! {
            () = lane.arrived.notified() => {}
            () = sleep(IDLE) => break,
            () = lane.shared.ending.cancelled() => break,
        }
    }
    lane.waiting() > 0
}

async fn answer(
    letter: &Letter,
    conversation: &mut Option<Conversation>,
    lane: &Rc<Lane>,
    opener: &Opener,
) -> Result<Response> {
    let conversation = match conversation {
        Some(open) => open,
        None => conversation.insert(opener.open(lane, letter)?),
    };
    if letter.was_started {
        return give_up(letter, conversation);
    }
    if lane.job.is_some() {
        conversation.state.client.trace().input(&letter.text());
        let state = &mut conversation.state;
        state.journal.report_to(state.history.store.session_of(&lane.chat)?);
        let _turn = state.journal.start_turn(&state.history.id, &letter.text());
        return conversation.message(&letter.text()).await; // a model wrote it, so it is no command
    }
    remember_session(conversation, lane)?; // now, in case we never get to the end
    let response = conversation.handle(&letter.text()).await;
    remember_session(conversation, lane)?; // a command may have moved to another
    response
}

/// For a letter whose turn a crash cut off. It may have sent a message or run a command already, so
/// only its sender can say whether to try again.
fn give_up(letter: &Letter, conversation: &mut Conversation) -> Result<Response> {
    if conversation.state.history.is_stored() {
        conversation.state.history.push(Message::interruption())?; // or the model would carry on
    }
    let request = one_line(letter.message.text.as_deref().unwrap_or_default(), 80);
    Ok(Response::text(format!(
        "I was interrupted by a restart while working on \"{request}\". Part of it may have been \
         done. I won't run it again unless you ask."
    )))
}

fn remember_session(conversation: &mut Conversation, lane: &Lane) -> Result<()> {
    let state = &mut conversation.state;
    if state.is_planning() {
        state.history.create()?; // or being let go would end plan mode
        state.save_plan()?;
    }
    lane.shared.store.set_session(&lane.chat, &state.history.id)
}

fn report(outcome: Result<Response>, lane: &Lane) {
    match outcome {
        Ok(response) if response.leaves => lane.hold("A chat has no exit. /new starts afresh."),
        Ok(Response { rows, diffs, text, status, .. }) => {
            let rows = rows
                .iter()
                .filter(|(name, _)| name != "/exit")
                .map(|(name, about)| format!("{name}  {about}\n"));
            let diffs = diffs.iter().map(|diff| fenced(diff)); // the page reads a reply as Markdown
            lane.hold((String::from_iter(rows.chain(diffs)) + &text).trim_end());
            log(&format!("{}: done, with status {status}", lane.name));
        }
        Err(error) => lane.hold(&format!("Error: {error:#}")),
    }
}

/// A full disk must not make us lose a letter, or run one twice. So the lane waits for it to pass.
async fn insist<T>(store: impl Fn() -> Result<T>) -> T {
    loop {
        match store() {
            Ok(done) => return done,
            Err(error) => log(&format!("{error:#}")),
        }
        sleep(Duration::from_secs(5)).await;
    }
}
