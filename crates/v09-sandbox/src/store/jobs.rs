//! Prompts that are to be run later. Any conversation can store one, and only a gateway runs them.

use super::Store;
use anyhow::{Context, Result};
use channels::Chat;
use common::host::next_run;
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use serde::{Deserialize, Serialize};

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Deserialize, Serialize)]
pub struct Job {
    pub id: i64,
    #[serde(skip)]
    pub due: Timestamp,
    /// Its five cron fields, if it repeats.
    pub cron: Option<String>,
    pub prompt: String,
    pub workspace: String,
    /// `None` if it was made at a terminal.
    pub creator: Option<Creator>,
}

/// A person in a chat.
#[derive(Clone, Deserialize, Serialize)]
pub struct Creator {
    pub chat: Chat,
    pub id: String,
}

impl Job {
    pub fn name(&self) -> String {
        format!("job {}", self.id)
    }

    /// With the zone, because a server's is often not the reader's.
    pub fn next_run(&self) -> String {
        self.due.to_zoned_datetime(TimeZone::system()).strftime("%A %F %T (UTC%:z)").to_string()
    }
}

impl Store {
    /// Returns its id.
    pub fn add_job(&self, job: &Job) -> Result<i64> {
        let row = (&self.profile, job.due.as_millisecond(), serde_json::to_string(job)?);
        self.db.insert("INSERT INTO jobs (profile, due, json) VALUES (?, ?, ?)", row)
    }

    /// The owner's if this store is the owner's, and otherwise this chat's.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let sql = "SELECT id, due, json FROM jobs WHERE profile = ? ORDER BY id";
        self.db.rows(sql, [&self.profile])?.into_iter().map(read).collect()
    }

    /// Everyone's.
    pub fn due_jobs(&self) -> Result<Vec<Job>> {
        let sql = "SELECT id, due, json FROM jobs WHERE due <= ? ORDER BY due";
        self.db.rows(sql, [Timestamp::now().as_millisecond()])?.into_iter().map(read).collect()
    }

    /// It counts from now, so a job that has missed ten runs makes up for one.
    pub fn reschedule(&self, job: &Job) -> Result<()> {
        let next = job.cron.as_ref().and_then(|cron| next_run(cron, &ZonedDateTime::now()).ok());
        let Some(next) = next else { return self.delete_job(job) };
        let due = next.at.timestamp().as_millisecond();
        self.db.execute("UPDATE jobs SET due = ? WHERE id = ?", (due, job.id))?;
        Ok(())
    }

    pub fn delete_job(&self, job: &Job) -> Result<()> {
        self.db.execute("DELETE FROM jobs WHERE id = ?", [job.id])?;
        Ok(())
    }
}

fn read((id, due, json): (i64, i64, String)) -> Result<Job> {
    let damaged = || format!("row {id} of the table `jobs` is damaged: delete it");
    let job = serde_json::from_str(&json).with_context(damaged)?;
    Ok(Job { id, due: Timestamp::from_millisecond(due)?, ..job })
}
