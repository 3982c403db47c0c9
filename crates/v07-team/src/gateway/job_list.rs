//! The owner's jobs on the browser page: what the list says, and what its buttons do.

use super::dispatcher::Dispatcher;
use super::queue::Queue;
use crate::store::jobs::Job;
use anyhow::{Context, Result};
use channels::{JobAction, JobStatus};
use std::rc::Rc;

impl Dispatcher {
    /// Brings the page's list up to date.
    pub fn show_jobs(&self) -> Result<()> {
        let jobs = self.owners_jobs()?;
        self.shared
            .channels
            .show_jobs(jobs.iter().map(|job| self.status_of(job)).collect());
        Ok(())
    }

    pub async fn act_on_job(&self, id: i64, action: JobAction) -> Result<()> {
        let store = &self.shared.store;
        store.db.until_writable().await?;
        let job = self.owners_jobs()?.into_iter().find(|job| job.id == id);
        let job = job.context("that job has ended, or has been cancelled")?;
        match action {
            JobAction::Run => store.set_trial(&job, true)?,
            JobAction::Stop => self.stop_job(&job)?,
            JobAction::Cancel => {
                self.stop_job(&job)?;
                store.cancel_job(&job)?;
            }
        }
        self.show_jobs()
    }

    /// Ends the run that is under way, or skips the one that is waiting to start.
    fn stop_job(&self, job: &Job) -> Result<()> {
        let store = &self.shared.store;
        match self.queue_of(job) {
            Some(queue) => _ = queue.stop()?,
            None if job.is_due() && job.cron.is_none() => store.delete_job(job)?,
            None if job.is_due() => store.reschedule(&Job {
                is_trial: false,
                ..job.clone()
            })?,
            None => {}
        }
        store.set_trial(job, false)
    }

    /// A job that runs once is deleted when it starts, so it is then known only by its queue.
    fn owners_jobs(&self) -> Result<Vec<Job>> {
        let mut jobs = self.shared.store.jobs()?;
        for queue in self.queues.borrow().values() {
            if let Some(job) = &queue.job
                && queue.is_owner_chat()
                && queue.is_busy()
                && jobs.iter().all(|listed| listed.id != job.id)
            {
                jobs.push(job.clone());
            }
        }
        jobs.sort_by_key(|job| job.id);
        Ok(jobs)
    }

    fn queue_of(&self, job: &Job) -> Option<Rc<Queue>> {
        self.queues
            .borrow()
            .get(&job.name())
            .filter(|queue| queue.is_busy())
            .cloned()
    }

    fn status_of(&self, job: &Job) -> JobStatus {
        let queue = self.queue_of(job);
        let state = match &queue {
            Some(queue) if queue.question.borrow().is_some() => "asking",
            Some(queue) if queue.waiting() == 0 => "running",
            None if !job.is_trial && !job.is_due() => "idle",
            _ => "waiting",
        };
        let chat = queue
            .map(|queue| queue.chat.clone())
            .or(job.creator.clone().map(|creator| creator.chat));
        JobStatus {
            id: job.id,
            prompt: job.prompt.clone(),
            state,
            chat: chat.filter(|chat| chat.is_in_browser()).map(|chat| chat.id),
            next_run: (!job.is_due()).then_some(job.due.as_millisecond()),
            cron: job.cron.clone(),
            last_run: job
                .last_run
                .clone()
                .map(|run| (run.ended, run.is_ok, run.text)),
            may_write: job.grant.may_write.clone(),
            may_send_to: job.grant.may_send_to.clone(),
            may_send_files: job.grant.may_send_files.clone(),
        }
    }
}
