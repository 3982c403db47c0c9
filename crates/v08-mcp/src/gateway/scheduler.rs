//! Starts the jobs that are due. Each becomes an item from the job's creator, and is then treated
//! like any other item.

use super::dispatcher::Dispatcher;
use super::queue::Queue;
use super::shared::{Shared, log};
use crate::store::jobs::{Creator, Job};
use anyhow::{Context, Result};
use channels::{Chat, Incoming};
use jiff::Timestamp;
use std::time::Duration;

/// Looks for due jobs every second, and never returns. It does not sleep until the next job is due,
/// because a terminal may add a job, or the machine may be suspended meanwhile.
pub async fn run(dispatcher: &Dispatcher) {
    // This time is in the future, so the first pass corrects the jobs.
    let mut last_check = Check {
        time: Timestamp::MAX,
        sum_of_due_times: 0.0,
    };
    loop {
        let corrected = correct_jobs(&dispatcher.shared, &mut last_check).await;
        // Due jobs are started even if the correction has failed. `and` gives the first error.
        if let Err(error) = start_due_jobs(dispatcher).await.and(corrected) {
            log(&format!("cannot start the jobs that are due: {error:#}"));
        }
        _ = dispatcher.show_jobs(); // `/jobs` reports a row that is damaged
        // Deleted text stays in SQLite's log while a backup is reading that log. This loop wakes
        // every second anyway, so it also tries again to empty the log.
        _ = dispatcher.shared.store.db.retry_emptying_log();
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

/// What the scheduler saw in one pass. It is compared with the next pass.
struct Check {
    time: Timestamp,
    /// This sum changes when a job is added, moved or deleted.
    sum_of_due_times: f64,
}

/// Corrects any job whose due time is too far in the future. Working out cron times is slow, so
/// this is done only if a job has changed or the system clock has gone back.
async fn correct_jobs(shared: &Shared, last: &mut Check) -> Result<()> {
    let check = Check {
        time: Timestamp::now(),
        sum_of_due_times: shared.store.sum_of_due_times()?,
    };
    if check.time < last.time || check.sum_of_due_times != last.sum_of_due_times {
        shared.store.run(|store| store.correct_due_times()).await?;
    }
    *last = check;
    Ok(())
}

/// Stores an item for each job that is due, and gives that item to the dispatcher.
async fn start_due_jobs(dispatcher: &Dispatcher) -> Result<()> {
    let store = &dispatcher.shared.store;
    for mut job in store.due_jobs()? {
        if job.is_due() {
            job.is_trial = false; // if `/run` has asked for a run too, this one serves for both
        }
        store.db.until_writable().await?;
        let Creator { chat, id } = report_to(&job, &dispatcher.shared)?;
        // A chat's jobs run one at a time, or they could take every slot. A job that has to wait
        // stays due, so a later pass starts it.
        let is_in_the_way =
            |queue: &Queue| queue.name == job.name() || queue.job.is_some() && queue.chat == chat;
        if dispatcher
            .queues
            .borrow()
            .values()
            .any(|queue| is_in_the_way(queue))
        {
            continue;
        }
        // The message's id has the due time in it, so the inbox accepts each run only once.
        let time = if job.is_trial {
            Timestamp::now()
        } else {
            job.due
        };
        let message = Incoming::made(format!("{} at {time}", job.name()), chat, &id, &job.prompt);
        // One transaction moves the due time and stores the item, so that a crash can neither skip
        // this run nor repeat it.
        let item = store.db.transaction(|| {
            if !store.has_job(&job)? {
                // The job has been cancelled since we read the list.
                return Ok(None);
            }
            store.reschedule(&job)?;
            store.accept(message, Some(job.clone()))
        })?;
        if let Some(item) = item {
            dispatcher.pass_on(item)?;
        }
    }
    Ok(())
}

/// Picks the chat that gets a job's report, and the person in whose name the job runs.
///
/// The gateway can't write to a terminal. So a job that was made at a terminal reports to the chat
/// that the owner used last.
fn report_to(job: &Job, shared: &Shared) -> Result<Creator> {
    if let Some(creator) = &job.creator {
        return Ok(creator.clone());
    }
    // The candidates are the owner's chats, latest first, and then the browser conversations
    // `jobs`, `jobs-2`, `jobs-3` and so on. `(2..)` has no end, but `find` takes only what it
    // needs.
    let owners = shared
        .store
        .chats()?
        .into_iter()
        .filter(|chat| shared.settings.is_owners(chat));
    let more = (2..).map(|number: u32| Chat::in_browser(&format!("jobs-{number}")));
    let mut chats = owners.chain([Chat::in_browser("jobs")]).chain(more);
    // The owner may want to reply, but a browser conversation of another folder is read-only.
    let chat = chats.find(|chat| !shared.channels.is_read_only(chat).unwrap_or(false));
    let chat = chat.context("there is no chat to report to")?;
    Ok(Creator {
        id: chat.person.clone().unwrap_or_default(),
        chat,
    })
}
