//! `/jobs`, `/run` and `/cancel`, with which the user lists, tries and cancels scheduled jobs.

use crate::conversation::Conversation;
use crate::response::Response;
use crate::store::Person;
use crate::store::jobs::Job;
use anyhow::{Context, Result, ensure};
use text::one_line;

impl Conversation {
    /// Handles `/jobs`. A job's first row has its number, its next run and the start of its prompt.
    pub async fn list_jobs(&self) -> Result<Response> {
        let jobs = self.state.history.store.run(|store| store.jobs()).await?;
        if jobs.is_empty() {
            return Ok(Response::text(
                "No jobs yet. Ask the agent to do something later.",
            ));
        }
        let mut rows = Vec::new();
        for job in jobs {
            let repeats = job
                .cron
                .as_ref()
                .map_or("once".into(), |cron| format!("repeats {cron}"));
            rows.push((
                job.id.to_string(),
                format!(
                    "{}, {repeats}: {}",
                    job.next_run(),
                    one_line(&job.prompt, 100)
                ),
            ));
            rows.push((
                String::new(),
                format!("Without asking, it may: {}", job.grant.describe()),
            ));
            rows.push((String::new(), format!("Last run: {}", job.last_result())));
        }
        Ok(Response::table(rows))
    }

    /// Handles `/run`. The gateway starts the job as it would at its time, so the trial is a true one.
    pub async fn run_job(&self, id: &str) -> Result<Response> {
        let store = &self.state.history.store;
        let job = self.find_job(id).await?;
        // A job runs in its creator's name and at their cost, and a group has other people in it.
        let sender = self.state.frontend.creator().map(|sender| sender.id);
        let is_creator = job.creator.as_ref().map(|creator| creator.id.clone()) == sender;
        ensure!(
            is_creator || store.person == Person::Owner,
            "only the person who made {} can run it",
            job.name()
        );
        // A gateway holds this lock for as long as it runs.
        let has_gateway = sender.is_some() || store.db.lock("gateway")?.is_none();
        ensure!(
            has_gateway,
            "only a gateway runs jobs, and none is running. Start one with --serve"
        );

        let text = format!(
            "Starting {} now. It reports as usual, and keeps its schedule.",
            job.name()
        );
        store.run(move |store| store.set_trial(&job, true)).await?;
        Ok(Response::text(text))
    }

    /// Handles `/cancel`.
    pub async fn cancel_job(&self, id: &str) -> Result<Response> {
        let job = self.find_job(id).await?;
        let text = format!("Cancelled {}: {}", job.name(), one_line(&job.prompt, 100));
        self.state
            .history
            .store
            .run(move |store| store.cancel_job(&job))
            .await?;
        Ok(Response::text(text))
    }

    /// Looks only among the jobs that `/jobs` lists, so a guest can't reach those of another chat.
    async fn find_job(&self, id: &str) -> Result<Job> {
        let jobs = self.state.history.store.run(|store| store.jobs()).await?;
        let job = jobs.into_iter().find(|job| job.id.to_string() == id);
        job.context("give the number of one of your jobs; /jobs lists them")
    }
}
