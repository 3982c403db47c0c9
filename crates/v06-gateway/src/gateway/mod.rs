//! The agent as a server. Messages arrive from anywhere, at any time, and each goes this way:
//!
//! * `door`: is the sender listed? Then store the message, and put it in its conversation's lane.
//! * `lane`: one conversation's queue, and the message in hand.
//! * `worker`: gives a lane's messages to its conversation, one at a time.
//! * `answer`: what becomes of one of them.
//! * `places`, `quota`: nobody gets more than a share of the turns, the tokens or the disk.
//! * `open`: what a chat's conversation may reach.
//! * `view`, `question`: a lane as a frontend. Events and questions become messages.
//! * `clock`: a job that is due becomes a message too.
//! * `reports`: what a job has said reaches its chat's model.
//! * `delete`: removing a conversation of the page.
//! * `shared`: what all lanes use.
//!
//! All of it runs on one thread, so nothing can come between two lines that have no `.await`.

mod answer;
mod clock;
mod coded_answer;
mod delete;
mod door;
mod lane;
pub mod open;
mod places;
mod question;
mod quota;
mod reports;
mod shared;
#[cfg(test)]
mod tests;
mod view;
mod worker;

use anyhow::{Context, Result};
use channels::{Channels, Settings};
use door::Door;
use open::Opener;
use shared::{Shared, log};
use signals::told_to_end;
use std::time::Duration;
use tokio::time::{sleep, timeout};

/// How long the last replies get to leave. Any that have not are sent after the next start.
const GRACE: Duration = Duration::from_secs(3);

/// Runs until it is told to end. `yes` is `--yes`.
pub async fn serve(opener: Opener, settings: Settings, port: Option<u16>, yes: bool) -> Result<()> {
    crate::tools::time::local_zone()?; // or every job would run at the wrong hour
    let told_to_end = told_to_end();
    let store = opener.first.state.history.store.clone();
    let busy = "another gateway is using this AGENT_HOME: stop it, or give this one its own";
    let _lock = store.db.lock("gateway")?.context(busy)?;
    opener.prepare_folders()?;
    let channels = Channels::open(&settings, &store.db, &store.workspace, port, log)?;
    for (chat, workspace) in store.old_page_chats()? {
        channels.assign_folder(&chat, &workspace)?;
    }
    let mut shared = Shared::new(settings, channels, store, yes);
    shared.private_paths = opener.private_paths();
    let door = Door::new(shared, opener);
    let shared = &door.shared;

    for letter in shared.store.unfinished_letters()? {
        door.pass_on(letter)?;
    }
    tokio::select! {
        () = shared.channels.listen(|message| door.receive(message)) => {}
        () = shared.channels.serve_deletes(async |chat| delete::forget(&door, &chat).await) => {}
        () = clock::run(&door) => {}
        () = told_to_end => log("stopping"),
    }

    shared.ending.cancel();
    let wind_down = async {
        while !door.lanes.borrow().is_empty() {
            sleep(Duration::from_millis(10)).await;
        }
        shared.channels.flush().await;
    };
    _ = timeout(GRACE, wind_down).await;
    Ok(())
}
