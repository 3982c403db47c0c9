//! The scheduled jobs, as the page lists them. Whoever runs the jobs says what they are.

use serde::{Deserialize, Serialize};

/// Times are in milliseconds since 1970, so that the page can show them in the reader's own zone.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JobStatus {
    pub id: i64,
    pub prompt: String,
    /// `idle`, `waiting`, `running` or `asking`.
    pub state: &'static str,
    /// The conversation on the page that it reports to, if it reports to one.
    pub chat: Option<String>,
    /// `None` once the only run has begun.
    pub next_run: Option<i64>,
    pub cron: Option<String>,
    /// When the last run ended, whether it went well, and what it said.
    pub last_run: Option<(i64, bool, String)>,
    pub may_write: Vec<String>,
    pub may_send_to: Vec<String>,
    pub may_send_files: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JobAction {
    /// Run it now, and keep its schedule.
    Run,
    /// End the run that is under way.
    Stop,
    /// End that run, and delete the job.
    Cancel,
}
