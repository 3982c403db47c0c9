//! The plan is stored beside the transcript, never in it. A transcript gets compacted, and the
//! model can write anything there, "the user has accepted" included.

use super::session::Session;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// The tools that accepting a plan approves.
pub const APPROVED: &[&str] = &["write_file", "edit_file"];

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Plan {
    pub goal: String,
    pub assumptions: Vec<String>,
    pub steps: Vec<Step>,
    pub accepted: bool,
    /// The steps before this one are settled.
    pub next: usize,
    /// How many messages the session had when the work began.
    pub first_message: Option<usize>,
    pub tokens: usize,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Step {
    pub title: String,
    pub detail: String,
    pub check: Option<String>,
    pub status: Status,
    /// What came of it.
    pub note: String,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
pub enum Status {
    #[default]
    Pending,
    Done,
    /// The model says that it is done, and its check could not run.
    Unchecked,
    Failed,
    Skipped,
}

/// How a step ended.
pub struct Verdict {
    pub status: Status,
    pub note: String,
}

impl Verdict {
    pub fn new(status: Status, note: impl Into<String>) -> Self {
        Self { status, note: note.into() }
    }
}

impl Plan {
    /// A revision replaces only the future. What was done, and what failed, stays on the record.
    pub fn revise(&mut self, new: Plan) {
        let failed = self.steps.get(self.next).is_some_and(|step| step.status == Status::Failed);
        self.next += usize::from(failed);
        self.steps.truncate(self.next);
        self.steps.extend(new.steps);
        self.assumptions = new.assumptions;
        if self.first_message.is_none() {
            self.goal = new.goal; // once work has begun, it is judged by the goal that was agreed
        }
    }

    /// Gives the current step its verdict, and moves on if that settles it.
    pub fn record(&mut self, verdict: Verdict) {
        let step = &mut self.steps[self.next];
        step.status = verdict.status;
        step.note = verdict.note;
        if !matches!(verdict.status, Status::Pending | Status::Failed) {
            self.next += 1;
        }
    }
}

impl Session {
    pub fn save_plan(&self, is_planning: bool, plan: Option<&Plan>) -> Result<()> {
        if self.is_stored() {
            let row = (&self.id, is_planning, serde_json::to_string(&plan)?);
            self.store.db.execute("REPLACE INTO plans VALUES (?, ?, ?)", row)?;
            if plan.is_some() {
                self.store.count_as_chat(&self.id)?; // `--continue` must find a plan that waits
            }
        }
        Ok(())
    }

    pub fn was_planning(&self) -> Result<bool> {
        let sql = "SELECT planning FROM plans WHERE session = ?";
        Ok(self.store.db.rows(sql, [&self.id])?.pop() == Some((true,)))
    }

    pub fn load_plan(&self) -> Result<Option<Plan>> {
        let sql = "SELECT json FROM plans WHERE session = ?";
        let row: Option<(String,)> = self.store.db.rows(sql, [&self.id])?.pop();
        let Some((json,)) = row else { return Ok(None) };
        serde_json::from_str(&json).context("this session's plan is damaged")
    }
}
