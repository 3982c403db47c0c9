//! Gives a queue's items to its conversation. There is one worker to a queue, which is all that it
//! takes to have one turn at a time.

use super::answer::answer;
use super::queue::{Queue, Queues};
use super::shared::log;
use super::slots::Permits;
use crate::app::App;
use crate::conversation::Conversation;
use crate::frontend::Frontend;
use crate::response::Response;
use anyhow::Result;
use channels::Activity;
use std::rc::Rc;
use std::time::Duration;
use tokio::time::sleep;

const IDLE: Duration = Duration::from_secs(30 * 60);

/// Returns when the queue has been idle for long enough. Its conversation is then only on disk.
pub async fn run(queue: &Rc<Queue>, queues: &Queues, app: &Rc<App>) {
    let ending = &queue.shared.ending;
    let mut conversation = None;
    while wait_for_item(queue).await {
        queue.cancellation.replace(ending.child_token());
        // These are held until the turn has ended.
        let permits = wait_unless_stopped(queue, &mut conversation).await;
        if ending.is_cancelled() {
            break; // what is waiting stays stored, for the next start
        }
        if permits.is_some()
            && let Some(item) = retry_until_stored(|| queue.start_next(|_| true)).await
        {
            let outcome = answer(&item, &mut conversation, queue, queues, app).await;
            queue.close_question("no answer"); // one that `/stop` has left open
            report(outcome, queue);
            retry_until_stored(|| queue.finish()).await;
        }
        queue.slot.take();
        queue.show_work(Activity::Idle);
    }
}

/// `None` if `/stop` comes first. Thousands of queues may wait here, so an open conversation counts
/// as idle meanwhile, and is closed if too many are.
async fn wait_unless_stopped(
    queue: &Queue,
    conversation: &mut Option<Conversation>,
) -> Option<Permits> {
    let idle = &queue.shared.slots.idle;
    let idle_slot = conversation.as_ref().and_then(|_| idle.try_acquire().ok());
    if idle_slot.is_none() {
        *conversation = None;
    }
    queue
        .cancellation()
        .run_until_cancelled(queue.wait_for_permits())
        .await
}

/// Returns false if the queue has been idle for long enough, or is to be closed.
pub async fn wait_for_item(queue: &Queue) -> bool {
    while queue.waiting() == 0 {
        let idle_slot = queue.shared.slots.idle.try_acquire();
        if queue.job.is_some() || idle_slot.is_err() {
            return false;
        }
        tokio::select! {
            () = queue.arrived.notified() => {}
            () = sleep(IDLE) => break,
            () = queue.dismissed.notified() => break,
            () = queue.shared.ending.cancelled() => break,
        }
    }
    queue.waiting() > 0
}

/// Puts a response into words, as the turn's last message.
fn report(outcome: Result<Response>, queue: &Queue) {
    match outcome {
        Ok(response) if response.leaves => queue.hold("A chat has no exit. /new starts afresh."),
        Ok(response) => {
            // It goes as one message with whatever the work has left to say.
            let mut text = queue.held_reply.take();
            for (name, about) in response.rows.iter().filter(|(name, _)| name != "/exit") {
                text += &format!("{name}  {about}\n");
            }
            text += &response.text;
            queue.held_reply.replace(text.trim_end().to_owned());
            log(&format!(
                "{}: the turn has ended: {:?}",
                queue.name, response.ending
            ));
        }
        Err(error) => queue.hold(&format!("Error: {error:#}")),
    }
}

/// A full disk must not make us lose an item, or run one twice. So the queue waits for it to pass.
async fn retry_until_stored<T>(store: impl Fn() -> Result<T>) -> T {
    loop {
        match store() {
            Ok(done) => return done,
            Err(error) => log(&format!("{error:#}")),
        }
        sleep(Duration::from_secs(5)).await;
    }
}
