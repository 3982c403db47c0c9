//! `/jobs` and `/cancel`, with which the user lists and cancels scheduled jobs.

use crate::conversation::Conversation;
use crate::response::Response;
use anyhow::{Context, Result};
use text::one_line;

impl Conversation {
    /// Handles `/jobs`. Each row has a job's number, its next run and the start of its prompt.
    pub async fn list_jobs(&self) -> Result<Response> {
        let jobs = self.state.history.store.run(|store| store.jobs()).await?;
        if jobs.is_empty() {
            return Ok(Response::text(
                "No jobs yet. Ask the agent to do something later.",
            ));
        }
        Ok(Response::table(jobs.iter().map(|job| {
            let repeats = job
                .cron
                .as_ref()
                .map_or("once".into(), |cron| format!("repeats {cron}"));
            (
                job.id,
                format!(
                    "{}, {repeats}: {}",
                    job.next_run(),
                    one_line(&job.prompt, 100)
                ),
            )
        })))
    }

    /// Handles `/cancel`. It looks only among the jobs that `/jobs` lists, so a guest can't cancel
    /// the jobs of another chat.
    pub async fn cancel_job(&self, id: &str) -> Result<Response> {
        let store = &self.state.history.store;
        let jobs = store.run(|store| store.jobs()).await?;
        let job = jobs.into_iter().find(|job| job.id.to_string() == id);
        let job = job.context("give the number of one of your jobs; /jobs lists them")?;
        let text = format!("Cancelled {}: {}", job.name(), one_line(&job.prompt, 100));
        store.run(move |store| store.cancel_job(&job)).await?;
        Ok(Response::text(text))
    }
}
