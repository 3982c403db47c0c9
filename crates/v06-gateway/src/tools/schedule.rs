//! Work for later. It will run when nobody is watching, so making a job is a write.

use super::time::local_zone;
use crate::registry::Action;
use crate::store::jobs::Job;
use crate::turn::Turn;
use anyhow::{Result, ensure};
use scheduling::next_run;
use schemars::JsonSchema;
use serde::Deserialize;

const MAX_JOBS: usize = 20;
const MAX_PROMPT_CHARS: usize = 4000;
const NEEDS_GATEWAY: &str = "\nIt needs a running gateway: start one with --serve.";

/// Give yourself a task to do later or repeatedly. Use it when a request names a time.
#[derive(Deserialize, JsonSchema)]
pub struct ScheduleTask {
    /// A delay (a number and s, m or h), a local YYYY-MM-DD HH:MM, or five cron fields
    when: String,
    /// The user's whole request, less the time. It must be clear without this conversation
    prompt: String,
}

pub async fn schedule_task(args: ScheduleTask, turn: &Turn<'_>) -> Result<Action> {
    let (store, prompt) = (turn.state.history.store.clone(), args.prompt.trim().to_owned());
    let length = prompt.chars().count();
    ensure!((1..=MAX_PROMPT_CHARS).contains(&length), "give 1 to {MAX_PROMPT_CHARS} characters.");
    let has_room = store.jobs()?.len() < MAX_JOBS;
    ensure!(has_room, "{MAX_JOBS} jobs is the limit. The user can /cancel one.");
    let now = jiff::Timestamp::now().to_zoned_datetime(local_zone()?);
    let next = next_run(&args.when, &now)?;
    let is_delay = next.repeats.is_none() && !args.when.contains([':', '：']);
    let wait = next.at.timestamp().as_millisecond() - now.timestamp().as_millisecond();
    let job = Job {
        id: 0,
        due: next.at.timestamp(),
        cron: next.repeats.is_some().then_some(args.when),
        delay: is_delay.then_some(wait),
        prompt,
        workspace: store.workspace.clone(),
        creator: turn.state.frontend.creator(),
    };
    // A model's cron is easily wrong, and a date shows that at a glance.
    let repeats = next.repeats.unwrap_or("never".into());
    let caveat = if job.creator.is_none() { NEEDS_GATEWAY } else { "" };
    let terms = format!("Next run: {}\nRepeats: {repeats}{caveat}", job.next_run());
    Ok(Action::new(&format!("{terms}\nTask: {}", job.prompt), async move |_| {
        Ok(format!("Scheduled as job {}.\n{terms}", store.add_job(&job)?))
    }))
}
