//! Gives a lane's letters to its conversation. There is one worker to a lane, which is all that it
//! takes to have one turn at a time.

use super::answer::answer;
use super::lane::{Lane, Lanes};
use super::open::Opener;
use super::places::Permits;
use super::shared::log;
use crate::conversation::Conversation;
use crate::frontend::Frontend;
use crate::response::Response;
use anyhow::Result;
use channels::Activity;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::sleep;

const IDLE: Duration = Duration::from_secs(30 * 60);

/// Returns when the lane has been idle for long enough. Its conversation is then only on disk.
pub async fn run(lane: &Rc<Lane>, lanes: &Lanes, opener: &Opener) {
    let ending = &lane.shared.ending;
    let mut conversation = None;
    while wait_for_letter(lane).await {
        lane.cancellation.replace(ending.child_token());
        let share = wait_for_turn(lane, &mut conversation).await;
        if ending.is_cancelled() {
            break; // what is waiting stays stored, for the next start
        }
        if share.is_some()
            && let Some(letter) = insist(|| lane.start_next(|_| true)).await
        {
            let outcome = answer(&letter, &mut conversation, lane, lanes, opener).await;
            lane.close_question("no answer"); // one that `/stop` has left open
            report(outcome, lane);
            insist(|| lane.finish()).await;
        }
        lane.place.take();
        lane.show_work(Activity::Idle);
    }
}

/// `None` if `/stop` comes first. Thousands of lanes may wait here, so an open conversation counts
/// as idle meanwhile, and is closed if too many are.
async fn wait_for_turn(lane: &Lane, conversation: &mut Option<Conversation>) -> Option<Permits> {
    let idle = &lane.shared.places.idle;
    let idle_place = conversation.as_ref().and_then(|_| idle.try_acquire().ok());
    if idle_place.is_none() {
        *conversation = None;
    }
    lane.cancellation().run_until_cancelled(lane.wait_for_turn()).await
}

/// False if it is time for the lane to go instead.
pub async fn wait_for_letter(lane: &Lane) -> bool {
    while lane.waiting() == 0 {
        let idle_place = lane.shared.places.idle.try_acquire();
        if lane.job.is_some() || idle_place.is_err() {
            return false;
        }
        tokio::select! {
            () = lane.arrived.notified() => {}
            () = sleep(IDLE) => break,
            () = lane.dismissed.notified() => break,
            () = lane.shared.ending.cancelled() => break,
        }
    }
    lane.waiting() > 0
}

fn report(outcome: Result<Response>, lane: &Lane) {
    match outcome {
        Ok(response) if response.leaves => lane.hold("A chat has no exit. /new starts afresh."),
        Ok(Response { rows, text, status, .. }) => {
            let rows = rows
                .iter()
                .filter(|(name, _)| name != "/exit")
                .map(|(name, about)| format!("{name}  {about}\n"));
            lane.hold((String::from_iter(rows) + &text).trim_end());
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
