//! Gives a queue's items to its conversation. Each queue has exactly one worker, so a conversation
//! never runs two turns at the same time.

use super::answer::answer;
use super::queue::{Queue, Queues};
use super::shared::log;
use super::slots::Permits;
use crate::app::App;
use crate::conversation::Conversation;
use crate::frontend::Frontend;
use crate::response::Response;
use anyhow::Result;
use channels::{Activity, Style};
use std::rc::Rc;
use std::time::Duration;
use tokio::time::sleep;

/// How long a worker waits for another item before it ends.
const IDLE: Duration = Duration::from_secs(30 * 60);

/// Answers the queue's items in order. Returns when `wait_for_item` gives no more, or the gateway
/// ends. The conversation is then closed, and the chat's next item opens it again.
pub async fn run(queue: &Rc<Queue>, queues: &Queues, app: &Rc<App>) {
    let ending = &queue.shared.ending;
    let mut conversation = None;
    while wait_for_item(queue).await {
        // A child token is cancelled with its parent, so the gateway's end stops the turn too.
        queue.cancellation.replace(ending.child_token());
        // The permits are held until the turn has ended.
        let permits = wait_unless_stopped(queue, &mut conversation).await;
        if ending.is_cancelled() {
            // The waiting items stay in the database, and are answered after the next start.
            break;
        }
        if permits.is_some()
            && let Some(item) = retry_until_stored(queue, || queue.start_next(|_| true)).await
        {
            let outcome = answer(&item, &mut conversation, queue, queues, app).await;
            // A turn that was stopped may have left a question open.
            queue.close_question("no answer");
            report(outcome, queue);
            if let Some(conversation) = &conversation {
                queue.hand_back_files(&conversation.state.workspace).await;
                queue
                    .is_planning
                    .set(Some(conversation.state.is_planning()));
            }
            retry_until_stored(queue, || queue.finish()).await;
        }
        queue.slot.take();
        queue.show_work(Activity::Idle);
    }
}

/// Waits for the next item's permits. Returns `None` if the turn is cancelled first.
///
/// Thousands of queues may wait here. So an open conversation needs an `idle` permit while it
/// waits, and is closed if no permit is free.
async fn wait_unless_stopped(
    queue: &Queue,
    conversation: &mut Option<Conversation>,
) -> Option<Permits> {
    let idle = &queue.shared.slots.idle;
    let idle_slot = conversation.as_ref().and_then(|_| idle.try_acquire().ok());
    if idle_slot.is_none() {
        *conversation = None;
        queue.background.take();
    }
    queue
        .cancellation()
        .run_until_cancelled(queue.wait_for_permits())
        .await
}

/// Waits until the queue has an item, and returns true. Returns false if the worker should end
/// instead, because the queue has been idle for too long or is to be closed.
pub async fn wait_for_item(queue: &Queue) -> bool {
    while queue.waiting() == 0 {
        let idle_slot = queue.shared.slots.idle.try_acquire();
        // A job's queue is for one run only. Any other worker may wait only if it has an `idle`
        // permit, which limits how many conversations stay open.
        if queue.job.is_some() || idle_slot.is_err() {
            return false;
        }
        tokio::select! {
            () = queue.arrived.notified() => {}
            () = sleep(IDLE) => {
                // To close the conversation would end its background commands.
                if queue.background.borrow().running().is_empty() {
                    break;
                }
            }
            () = queue.dismissed.notified() => break,
            () = queue.shared.ending.cancelled() => break,
        }
    }
    queue.waiting() > 0
}

/// Turns the outcome of an item into text, and holds that text as the turn's last message.
fn report(outcome: Result<Response>, queue: &Queue) {
    match outcome {
        Ok(response) if response.leaves => {
            queue.hold(Style::Plain, "A chat has no exit. /new starts afresh.")
        }
        Ok(response) => {
            // The response is added to the held reply, so that the chat gets both in one message.
            let mut reply = queue.held_reply.borrow_mut();
            // `/help` lists `/exit` and a key, neither of which works in a chat.
            for (name, about) in response
                .rows
                .into_iter()
                .filter(|(name, _)| name != "/exit")
            {
                reply
                    .rows
                    .push((name, about.replace(" (also Shift+Tab)", "")));
            }
            reply.text += &response.text;
            log(&format!(
                "{}: the turn has ended: {:?}",
                queue.name, response.ending
            ));
        }
        Err(error) => queue.hold(Style::Error, &format!("Error: {error:#}")),
    }
}

/// Calls `store` every five seconds until it succeeds. A failure such as a full disk must not make
/// us lose an item or run one twice, so the queue waits until the database works again.
async fn retry_until_stored<T>(queue: &Queue, store: impl Fn() -> Result<T>) -> T {
    loop {
        let is_free = queue.shared.store.db.until_writable().await;
        match is_free.and_then(|()| store()) {
            Ok(done) => return done,
            Err(error) => log(&format!("{error:#}")),
        }
        sleep(Duration::from_secs(5)).await;
    }
}
