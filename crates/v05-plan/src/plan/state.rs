//! The plan is stored beside the transcript, never in it. A transcript gets compacted, and the
//! model can write anything there, "the user has accepted" included.

use crate::repl::Repl;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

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
}

impl Repl {
    pub fn save_plan(&self) -> Result<()> {
        let session = &self.agent.history;
        let row = (session.id(), self.is_planning(), serde_json::to_string(&self.plan)?);
        if session.is_stored() {
            session.store.db.execute("REPLACE INTO plans VALUES (?, ?, ?)", row)?;
        }
        Ok(())
    }

    pub fn load_plan(&mut self) -> Result<()> {
        self.plan = None;
        let (session, sql) =
            (&self.agent.history, "SELECT planning, json FROM plans WHERE session = ?");
        let row: Option<(bool, String)> = session.store.db.rows(sql, [session.id()])?.pop();
        let (planning, json) = row.unwrap_or((false, "null".into()));
        self.set_planning(planning);
        self.plan = serde_json::from_str(&json).context("this session's plan is damaged")?;
        Ok(())
    }

    pub fn current_plan(&mut self) -> Result<&mut Plan> {
        self.plan.as_mut().context("there is no plan")
    }
}
