//! Prompts that are to be run later. Any conversation can store one, and only a gateway runs them.

use super::Store;
use anyhow::{Context, Result};
use channels::Chat;
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use scheduling::next_run;
use serde::{Deserialize, Serialize};

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Deserialize, Serialize)]
pub struct Job {
    pub id: i64,
    #[serde(skip)]
    pub due: Timestamp,
    /// Its five cron fields, if it repeats.
    pub cron: Option<String>,
    /// In milliseconds, if it was given a delay and not a date.
    pub delay: Option<i64>,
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
        self.due
            .to_zoned_datetime(TimeZone::system())
            .strftime("%A %F %T (UTC%:z)")
            .to_string()
    }

    /// When it would be due if it were made now. `None` for one that was given a date.
    fn due_from_now(&self) -> Option<Timestamp> {
        let now = ZonedDateTime::now();
        match &self.cron {
            Some(cron) => Some(next_run(cron, &now).ok()?.at.timestamp()),
            None => {
                Timestamp::from_millisecond(now.timestamp().as_millisecond() + self.delay?).ok()
            }
        }
    }
}

impl Store {
    /// Returns its id.
    pub fn add_job(&self, job: &Job) -> Result<i64> {
        let row = (
            &self.profile_key(),
            job.due.as_millisecond(),
            serde_json::to_string(job)?,
        );
        self.db.insert(
            "INSERT INTO jobs (profile, due, json) VALUES (?, ?, ?)",
            row,
        )
    }

    /// The owner's if this store is the owner's, and otherwise this chat's.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let sql = "SELECT id, due, json FROM jobs WHERE profile = ? ORDER BY id";
        self.db
            .rows(sql, [&self.profile_key()])?
            .into_iter()
            .map(read)
            .collect()
    }

    /// Everyone's.
    pub fn due_jobs(&self) -> Result<Vec<Job>> {
        let sql = "SELECT id, due, json FROM jobs WHERE due <= ? ORDER BY due";
        self.db
            .rows(sql, [Timestamp::now().as_millisecond()])?
            .into_iter()
            .map(read)
            .collect()
    }

    pub fn has_job(&self, job: &Job) -> Result<bool> {
        let rows: Vec<(i64,)> = self.db.rows("SELECT id FROM jobs WHERE id = ?", [job.id])?;
        Ok(!rows.is_empty())
    }

    /// It counts from now, so a job that has missed ten runs makes up for one.
    pub fn reschedule(&self, job: &Job) -> Result<()> {
        match job.due_from_now() {
            _ if job.cron.is_none() => Ok(()), // it is deleted when its one run starts
            Some(due) => self.set_due(job, due),
            None => self.delete_job(job),
        }
    }

    /// A job that was stored while the clock was ahead would sleep until the real time caught up.
    pub fn correct_due_times(&self) -> Result<()> {
        let rows = self.db.rows("SELECT id, due, json FROM jobs", ())?;
        for job in rows.into_iter().filter_map(|row| read(row).ok()) {
            if let Some(due) = job.due_from_now().filter(|due| *due < job.due) {
                self.set_due(&job, due)?;
            }
        }
        Ok(())
    }

    /// It changes whenever a job is added or moved, and is cheap to get.
    pub fn sum_of_due_times(&self) -> Result<f64> {
        Ok(self
            .db
            .rows("SELECT total(due) FROM jobs", ())?
            .pop()
            .map_or(0.0, |(sum,)| sum))
    }

    fn set_due(&self, job: &Job, due: Timestamp) -> Result<()> {
        self.db.execute(
            "UPDATE jobs SET due = ? WHERE id = ?",
            (due.as_millisecond(), job.id),
        )?;
        Ok(())
    }

    /// Deletes the job, and also a run of it that is still waiting in a queue.
    pub fn cancel_job(&self, job: &Job) -> Result<()> {
        let sql = "UPDATE inbox SET json = NULL WHERE NOT started AND json ->> '$.job.id' = ?";
        self.db.transaction(|| {
            self.db.execute(sql, [job.id])?;
            self.delete_job(job)
        })
    }

    pub fn delete_job(&self, job: &Job) -> Result<()> {
        self.db.execute("DELETE FROM jobs WHERE id = ?", [job.id])?;
        Ok(())
    }
}

fn read((id, due, json): (i64, i64, String)) -> Result<Job> {
    let damaged = || format!("row {id} of the table `jobs` is damaged: delete it");
    let job = serde_json::from_str(&json).with_context(damaged)?;
    Ok(Job {
        id,
        due: Timestamp::from_millisecond(due)?,
        ..job
    })
}

pub const TABLES: &[&str] = &["
    CREATE TABLE jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: old messages name them
        profile TEXT NOT NULL,
        due INTEGER NOT NULL, -- milliseconds since 1970
        json TEXT NOT NULL
    );
"];
