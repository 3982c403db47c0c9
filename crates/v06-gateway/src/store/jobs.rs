//! A *job* is a prompt that is to be run later. A conversation at a terminal or in a chat can store
//! one, but only a gateway runs jobs.

use super::Store;
use crate::job_grant::JobGrant;
use anyhow::{Context, Result};
use channels::Chat;
use jiff::{Timestamp, ZonedDateTime, tz::TimeZone};
use scheduling::next_run;
use serde::{Deserialize, Serialize};

/// One scheduled job. This is stored as JSON, so a new field needs a default.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Job {
    pub id: i64,
    /// When the job is to run next. This is stored in a column of its own, so that SQL can compare
    /// it.
    #[serde(skip)]
    pub due: Timestamp,
    /// The five cron fields that say when the job runs, if it repeats.
    pub cron: Option<String>,
    /// The delay in milliseconds, if the job was given a delay and not a date.
    pub delay: Option<i64>,
    pub prompt: String,
    /// The folder in which the job was made.
    pub workspace: String,
    /// Who made the job, and in which chat. It is `None` if the job was made at a terminal.
    pub creator: Option<Creator>,
    #[serde(default)]
    pub grant: JobGrant,
    pub last_run: Option<LastRun>,
    /// Whether `/run` has asked for an extra run, which leaves the schedule as it is.
    #[serde(default)]
    pub is_trial: bool,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct LastRun {
    /// When it ended, in milliseconds since 1970.
    pub ended: i64,
    /// Whether it came to an answer.
    pub is_ok: bool,
    /// The start of that answer, or of the reason why there was none.
    pub text: String,
}

/// The person who made a job, and the chat that gets its reports.
#[derive(Clone, Deserialize, Serialize)]
pub struct Creator {
    pub chat: Chat,
    /// The person's id on the chat's platform.
    pub id: String,
}

impl Job {
    /// A name such as `job 3`. It also names the job's queue and, for the owner's jobs, its
    /// account.
    pub fn name(&self) -> String {
        format!("job {}", self.id)
    }

    pub fn is_due(&self) -> bool {
        self.due <= Timestamp::now()
    }

    /// The due time as text for the user. It includes the offset from UTC, because the server and
    /// the user are often in different time zones.
    pub fn next_run(&self) -> String {
        self.due
            .to_zoned_datetime(TimeZone::system())
            .strftime("%A %F %T (UTC%:z)")
            .to_string()
    }

    /// How the last run went, as text for the user.
    pub fn last_result(&self) -> String {
        let Some(LastRun { ended, is_ok, text }) = &self.last_run else {
            return "none yet".into();
        };
        let time = Timestamp::from_millisecond(*ended)
            .unwrap_or_default()
            .to_zoned_datetime(TimeZone::system());
        let outcome = if *is_ok { "finished" } else { "did not finish" };
        format!("{}, {outcome}: {text}", time.strftime("%F %R"))
    }

    /// When the job would be due if it were made now. It is `None` if the job was given a date, or
    /// if no next run can be worked out.
    fn due_from_now(&self) -> Option<Timestamp> {
        let now = ZonedDateTime::now();
        match &self.cron {
            Some(cron) => Some(next_run(cron, &now).ok()?.at.timestamp()),
            None => {
                // A job that was given a date has no delay, so `?` returns `None` for it.
                Timestamp::from_millisecond(now.timestamp().as_millisecond() + self.delay?).ok()
            }
        }
    }
}

impl Store {
    /// Stores a new job, and returns the id that the database has given it.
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

    /// Lists the owner's jobs if this store is the owner's, and otherwise the jobs of this chat.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let sql = "SELECT id, due, json FROM jobs WHERE profile = ? ORDER BY id";
        self.db
            .rows(sql, [&self.profile_key()])?
            .into_iter()
            .map(read)
            .collect()
    }

    /// Lists everyone's jobs that are due now or are to be tried, earliest first.
    pub fn due_jobs(&self) -> Result<Vec<Job>> {
        let sql = "SELECT id, due, json FROM jobs WHERE due <= ? OR (json_valid(json) AND json ->> 'is_trial') ORDER BY due";
        self.db
            .rows(sql, [Timestamp::now().as_millisecond()])?
            .into_iter()
            .map(read)
            .collect()
    }

    /// Asks the gateway for an extra run of `job`, or withdraws that.
    pub fn set_trial(&self, job: &Job, is_trial: bool) -> Result<()> {
        self.set_field(job.id, "$.is_trial", &is_trial)
    }

    pub fn set_last_run(&self, job: &Job, last_run: &LastRun) -> Result<()> {
        self.set_field(job.id, "$.last_run", last_run)
    }

    /// Changes one field of a job's JSON. To store the whole job could undo a change to another.
    fn set_field(&self, id: i64, field: &str, value: &impl Serialize) -> Result<()> {
        let sql = "UPDATE jobs SET json = json_set(json, ?, json(?)) WHERE id = ?";
        self.db
            .execute(sql, (field, serde_json::to_string(value)?, id))?;
        Ok(())
    }

    pub fn has_job(&self, job: &Job) -> Result<bool> {
        let rows: Vec<(i64,)> = self.db.rows("SELECT id FROM jobs WHERE id = ?", [job.id])?;
        Ok(!rows.is_empty())
    }

    /// Moves a repeating job to its next run, or deletes it if it has none. The next run is counted
    /// from now, so a job that has missed ten runs is run only once.
    pub fn reschedule(&self, job: &Job) -> Result<()> {
        self.set_trial(job, false)?;
        match job.due_from_now() {
            _ if job.is_trial => Ok(()),
            // A job that runs only once is deleted when that run starts.
            _ if job.cron.is_none() => Ok(()),
            Some(due) => self.set_due(job, due),
            None => self.delete_job(job),
        }
    }

    /// Brings forward each job that is due later than it would be if it were made now. That happens
    /// if the job was stored while the system clock was ahead of the real time.
    pub fn correct_due_times(&self) -> Result<()> {
        let rows = self.db.rows("SELECT id, due, json FROM jobs", ())?;
        for job in rows.into_iter().filter_map(|row| read(row).ok()) {
            if let Some(due) = job.due_from_now().filter(|due| *due < job.due) {
                self.set_due(&job, due)?;
            }
        }
        Ok(())
    }

    /// A number that changes when a job is added, moved or deleted. It is a cheap way to notice
    /// such a change.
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
        // An item with no JSON counts as finished. `->>` reads the job's id from the item's JSON.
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

/// Makes a job from a row. The id and the due time come from their columns, and the other fields
/// from the JSON.
fn read((id, due, json): (i64, i64, String)) -> Result<Job> {
    let damaged = || format!("row {id} of the table `jobs` is damaged: delete it");
    let job = serde_json::from_str(&json).with_context(damaged)?;
    Ok(Job {
        id,
        due: Timestamp::from_millisecond(due)?,
        ..job
    })
}

/// The migrations for the table of jobs.
pub const TABLES: &[&str] = &["
    CREATE TABLE jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: old messages name them
        profile TEXT NOT NULL,
        due INTEGER NOT NULL, -- milliseconds since 1970
        json TEXT NOT NULL
    );
"];
