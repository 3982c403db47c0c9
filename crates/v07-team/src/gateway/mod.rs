//! The agent as a server. Messages arrive from anywhere, at any time, and each goes this way:
//!
//! * `dispatcher`: is the sender listed? Then store the message, and put it in its chat's queue.
//! * `queue`: one conversation's messages: those that wait, and those being answered.
//! * `worker`: gives a queue's messages to its conversation, one at a time.
//! * `answer`: what becomes of one of them.
//! * `slots`, `quota`: nobody gets more than a share of the turns, the tokens or the disk.
//! * `open`, `grants`: opening a chat's conversation, and what it may do.
//! * `view`, `question`, `coded_answer`: a queue as a frontend. Events and questions become messages.
//! * `scheduler`: a job that is due becomes a message too.
//! * `reports`: what a job has said reaches its chat's model.
//! * `delete`: removing a conversation of the page.
//! * `shared`: what all queues use.
//!
//! All of it runs on one thread, so nothing can come between two lines that have no `.await`. The
//! gateway relies on that when it moves a message between the database and a queue. So the gateway
//! runs those few short SQL statements on this thread. A conversation runs its SQL on the
//! database's thread.

mod answer;
mod coded_answer;
mod delete;
mod dispatcher;
pub mod grants;
mod open;
mod question;
mod queue;
mod quota;
mod reports;
mod scheduler;
mod shared;
mod slots;
#[cfg(test)]
mod tests;
mod view;
mod worker;

use crate::app::App;
use crate::ending::Ending;
use anyhow::{Context, Result};
use channels::Channels;
use dispatcher::Dispatcher;
use shared::{Shared, log};
use signals::told_to_end;
use std::rc::Rc;
use std::time::Duration;
use tokio::task::LocalSet;
use tokio::time::{sleep, timeout};

/// How long the last replies get to leave. Any that have not are sent after the next start.
const GRACE: Duration = Duration::from_secs(3);

/// Runs until it is told to end.
pub async fn serve(app: Rc<App>) -> Result<Ending> {
    // A `LocalSet` runs tasks on this one thread, so they can share an `Rc`.
    LocalSet::new().run_until(run(app)).await?;
    Ok(Ending::Done)
}

async fn run(app: Rc<App>) -> Result<()> {
    crate::tools::time::local_zone()?; // or every job would run at the wrong hour
    let told_to_end = told_to_end();
    let store = app.store.clone();
    let busy = "another gateway is using this AGENT_HOME: stop it, or give this one its own";
    let _lock = store.db.lock("gateway")?.context(busy)?;
    open::prepare_folders(&app)?;

    let port = app.args.gateway.port;
    let channels = Channels::open(&app.channels, &store.db, &store.workspace, port, log)?;
    for (chat, workspace) in store.old_page_chats()? {
        channels.assign_folder(&chat, &workspace)?;
    }
    let mut shared = Shared::new(app.channels.clone(), channels, store);
    shared.private_paths = open::private_paths(&app);
    let dispatcher = Dispatcher::new(shared, app);
    let shared = &dispatcher.shared;

    // These were accepted before the last run ended.
    for item in shared.store.unfinished_items()? {
        dispatcher.pass_on(item)?;
    }
    // The first three never return, so this runs them together until the fourth does.
    tokio::select! {
        () = shared.channels.listen(|message| dispatcher.receive(message)) => {}
        () = shared.channels.serve_deletes(async |chat| delete::forget(&dispatcher, &chat).await) => {}
        () = scheduler::run(&dispatcher) => {}
        () = told_to_end => log("stopping"),
    }

    // Each running turn stops, and says so. Then the last replies get a moment to leave.
    shared.ending.cancel();
    let wind_down = async {
        while !dispatcher.queues.borrow().is_empty() {
            sleep(Duration::from_millis(10)).await;
        }
        shared.channels.flush().await;
    };
    _ = timeout(GRACE, wind_down).await;
    Ok(())
}
