//! The user's way to the scheduled jobs.

use crate::conversation::Conversation;
use crate::response::Response;
use anyhow::{Context, Result};
use text::one_line;

impl Conversation {
    pub fn list_jobs(&self) -> Result<Response> {
        let jobs = self.state.history.store.jobs()?;
        if jobs.is_empty() {
            return Ok(Response::text("No jobs yet. Ask the agent to do something later."));
        }
        Ok(Response::table(jobs.iter().map(|job| {
            let repeats = job.cron.as_ref().map_or("once".into(), |cron| format!("repeats {cron}"));
            (job.id, format!("{}, {repeats}: {}", job.next_run(), one_line(&job.prompt, 100)))
        })))
    }

    pub fn cancel_job(&self, id: &str) -> Result<Response> {
        let store = &self.state.history.store;
        let job = store.jobs()?.into_iter().find(|job| job.id.to_string() == id);
        let job = job.context("give the number of one of your jobs; /jobs lists them")?;
        store.cancel_job(&job)?;
        Ok(Response::text(format!("Cancelled {}: {}", job.name(), one_line(&job.prompt, 100))))
    }
}
