//! A job that is due becomes an item from its creator, and is then treated like any other.

use super::dispatcher::Dispatcher;
use super::queue::Queue;
use super::shared::{Shared, log};
use crate::store::jobs::{Creator, Job};
use anyhow::{Context, Result};
use channels::{Chat, Incoming};
use jiff::Timestamp;
use std::time::Duration;

/// It looks every second, because a terminal may have added a job, or the machine may have slept.
pub async fn run(dispatcher: &Dispatcher) {
    // This time is in the future, so the first pass corrects the jobs.
    let mut last_check = Check {
        time: Timestamp::MAX,
        sum_of_due_times: 0.0,
    };
    loop {
        let corrected = correct_jobs(&dispatcher.shared, &mut last_check);
        if let Err(error) = start_due_jobs(dispatcher).and(corrected) {
            log(&format!("cannot start the jobs that are due: {error:#}"));
        }
        // Deleted text stays in SQLite's log while a backup reads it. Since we wake anyway, we try
        // again to empty that log.
        _ = dispatcher.shared.store.db.retry_emptying_log();
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

struct Check {
    time: Timestamp,
    sum_of_due_times: f64,
}

/// Working out cron times is slow, so it is done only if a job has changed or the clock went back.
fn correct_jobs(shared: &Shared, last: &mut Check) -> Result<()> {
    let check = Check {
        time: Timestamp::now(),
        sum_of_due_times: shared.store.sum_of_due_times()?,
    };
    if check.time < last.time || check.sum_of_due_times != last.sum_of_due_times {
        shared.store.correct_due_times()?;
    }
    *last = check;
    Ok(())
}

fn start_due_jobs(dispatcher: &Dispatcher) -> Result<()> {
    let store = &dispatcher.shared.store;
    for job in store.due_jobs()? {
        let Creator { chat, id } = report_to(&job, &dispatcher.shared)?;
        // A chat's jobs run one at a time, or they could take every slot. This one stays due.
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
        let message = Incoming::made(
            format!("{} at {}", job.name(), job.due),
            chat,
            &id,
            &job.prompt,
        );
        // In one transaction, so that a crash can neither skip this run nor repeat it.
        let item = store.db.transaction(|| {
            if !store.has_job(&job)? {
                return Ok(None); // it has just been cancelled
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

/// A terminal can't be written to, so its jobs report to wherever the owner was last heard from.
fn report_to(job: &Job, shared: &Shared) -> Result<Creator> {
    if let Some(creator) = &job.creator {
        return Ok(creator.clone());
    }
    let owners = shared
        .store
        .chats()?
        .into_iter()
        .filter(|chat| shared.settings.is_owners(chat));
    let more = (2..).map(|number: u32| Chat::in_browser(&format!("jobs-{number}")));
    let mut chats = owners.chain([Chat::in_browser("jobs")]).chain(more);
    // The owner may want to answer, which they can't in a conversation of another folder.
    let chat = chats.find(|chat| !shared.channels.is_read_only(chat).unwrap_or(false));
    let chat = chat.context("there is no chat to report to")?;
    Ok(Creator {
        id: chat.person.clone().unwrap_or_default(),
        chat,
    })
}
