//! A job that is due becomes a letter from its creator, and from there takes the road of any other.

use super::door::Door;
use super::lane::Lane;
use super::shared::{Shared, log};
use crate::store::jobs::{Creator, Job};
use anyhow::Result;
use channels::{Chat, Incoming};
use std::time::Duration;

/// It looks every second, because a terminal may have added a job, or the machine may have slept.
pub async fn run(door: &Door) {
    loop {
        if let Err(error) = start_due_jobs(door) {
            log(&format!("cannot start the jobs that are due: {error:#}"));
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    }
}

fn start_due_jobs(door: &Door) -> Result<()> {
    let store = &door.shared.store;
    for job in store.due_jobs()? {
        let Creator { chat, id } = report_to(&job, &door.shared)?;
        // A chat's jobs run one at a time, or they could take every place. This one stays due.
        let is_in_the_way =
            |lane: &Lane| lane.name == job.name() || lane.job.is_some() && lane.chat == chat;
        if door.lanes.borrow().values().any(|lane| is_in_the_way(lane)) {
            continue;
        }
        let message =
            Incoming::made(format!("{} at {}", job.name(), job.due), chat, &id, &job.prompt);
        // In one transaction, so that a crash can neither skip this run nor repeat it.
        let letter = store.db.transaction(|| {
            store.reschedule(&job)?;
            store.accept(message, Some(job.clone()))
        })?;
        if let Some(letter) = letter {
            door.pass_on(letter)?;
        }
    }
    Ok(())
}

/// A terminal can't be written to, so its jobs report to wherever the owner was last heard from.
fn report_to(job: &Job, shared: &Shared) -> Result<Creator> {
    if let Some(creator) = &job.creator {
        return Ok(creator.clone());
    }
    let latest = shared.store.chats()?.into_iter().find(|chat| shared.settings.is_owners(chat));
    let chat = latest.unwrap_or(Chat::in_browser("jobs"));
    Ok(Creator { id: chat.person.clone().unwrap_or_default(), chat })
}
