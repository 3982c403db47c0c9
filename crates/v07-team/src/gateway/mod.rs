//! The *gateway* runs the agent as a server. Messages arrive at any time, from chat apps and from a
//! page in the browser. The *owner* is the person who runs the gateway, and a *guest* is anyone
//! else whom the owner has listed. A stored message is called an *item*.
//!
//! * `dispatcher` checks that the sender is listed, stores the message, and puts it in a queue.
//! * `queue` holds one conversation's items, both those that wait and those being answered.
//! * `worker` gives a queue's items to its conversation, one at a time.
//! * `answer` handles one item.
//! * `replies` stores what a queue has to say, and `files` deals with the files that come and go.
//! * `slots` and `quota` limit each guest's share of the turns, the tokens and the disk.
//! * `open` opens a chat's conversation, and `grants` says what that conversation may do.
//! * `view`, `question` and `coded_answer` make a queue a frontend, so that events and questions
//!   reach the chat.
//! * `scheduler` makes an item for each job that is due.
//! * `job_list` shows the jobs on the browser page, and carries out its buttons.
//! * `reports` tells a chat's model what the chat's jobs have said.
//! * `delete` removes a conversation that the user has deleted on the browser page.
//! * `shared` holds what all queues use.
//!
//! All of this runs on one thread, so no other task can run between two lines that have no `.await`
//! between them. The gateway relies on that when it moves a message between the database and a
//! queue, so it runs those few short SQL statements on this thread. It first awaits
//! `until_writable`, so that another program's lock does not block the thread. A conversation runs
//! its SQL on the database's thread.

mod answer;
mod coded_answer;
mod delete;
mod dispatcher;
mod files;
pub mod grants;
mod job_list;
mod open;
mod question;
mod queue;
mod quota;
mod replies;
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
use channels::{Channels, PageRequest};
use dispatcher::Dispatcher;
use shared::{Shared, log};
use signals::told_to_end;
use std::rc::Rc;
use std::time::Duration;
use tokio::task::LocalSet;
use tokio::time::{sleep, timeout};

/// How long the gateway waits at shutdown for turns to stop and replies to be sent. A stored reply
/// that has not been sent by then is sent after the next start.
const GRACE: Duration = Duration::from_secs(3);

/// Runs the gateway until the process is told to end, as by Ctrl-C.
pub async fn serve(app: Rc<App>) -> Result<Ending> {
    // A `LocalSet` runs tasks on this one thread, so they can share an `Rc`.
    LocalSet::new().run_until(run(app)).await?;
    Ok(Ending::Done)
}

/// Starts the gateway, serves messages, and then shuts down. It must run inside a `LocalSet`.
async fn run(app: Rc<App>) -> Result<()> {
    // Fail now if the time zone is unknown, because jobs would run at the wrong hour.
    crate::tools::time::local_zone()?;
    let told_to_end = told_to_end();
    let store = app.store.clone();
    let busy = "another gateway is using this AGENT_HOME: stop it, or give this one its own";
    // Two gateways on one database would run the same items. The lock is held until we return.
    let _lock = store.db.lock("gateway")?.context(busy)?;
    open::prepare_folders(&app)?;

    let port = app.args.gateway.port;
    let channels = Channels::open(&app.channels, &store.db, &store.workspace, port, log)?;
    // A conversation on the browser page that has no folder gets the workspace of its session.
    for (chat, workspace) in store.old_page_chats()? {
        channels.assign_folder(&chat, &workspace)?;
    }
    let mut shared = Shared::new(app.channels.clone(), channels, store);
    shared.private_paths = open::private_paths(&app);
    let dispatcher = Dispatcher::new(shared, app);
    let shared = &dispatcher.shared;

    // These items were accepted, but not finished, before the gateway last ended.
    for item in shared.store.unfinished_items()? {
        dispatcher.pass_on(item)?;
    }
    let serve_page = async |request| match request {
        PageRequest::Delete(chat) => delete::forget(&dispatcher, &chat).await,
        PageRequest::Job(id, action) => dispatcher.act_on_job(id, action).await,
    };
    // The first three futures never finish, so all four run together until the fourth does.
    tokio::select! {
        () = shared.channels.listen(|message| dispatcher.receive(message)) => {}
        () = shared.channels.serve_page(serve_page) => {}
        () = scheduler::run(&dispatcher) => {}
        () = told_to_end => log("stopping"),
    }

    // Every running turn stops, and tells its chat so. We then wait until the workers have ended
    // and the replies have been sent, but for no longer than `GRACE`.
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
