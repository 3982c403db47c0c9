//! Stores a session's plan in a table of its own, and not among the messages. Messages get
//! compacted, and the model can write anything in them, even "the user has accepted".

use super::session::Session;
use crate::step::{Status, Step, Verdict};
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

/// A plan, and how far the work on it has got.
///
/// Plans are stored as JSON. A new field needs a default, so that stored plans can still be read.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Plan {
    pub goal: String,
    /// What the model has assumed where the request was not clear.
    pub assumptions: Vec<String>,
    pub steps: Vec<Step>,
    /// The parts of the request that the model has found impossible, each with its reason.
    #[serde(default)]
    pub cannot_do: Vec<String>,
    /// Whether the user has accepted the plan. It becomes false when the plan is sent back for
    /// changes.
    pub accepted: bool,
    /// The position of the current step. All earlier steps are settled, and will not run again.
    pub next: usize,
    /// How many messages the session had when the plan was first accepted. It is `None` until then.
    pub first_message: Option<usize>,
    /// How many tokens all the plan's turns have used.
    pub tokens: usize,
}

impl Plan {
    /// Replaces the remaining steps with those of `new`. The settled steps stay in the plan, and so
    /// does a step that has just failed.
    pub fn revise(&mut self, new: Plan) {
        let failed = self
            .steps
            .get(self.next)
            .is_some_and(|step| step.status == Status::Failed);
        // `usize::from(true)` is 1, so this moves past the failed step.
        self.next += usize::from(failed);
        self.steps.truncate(self.next);
        self.steps.extend(new.steps);
        self.assumptions = new.assumptions;
        // Once work has begun, the goal stays the one that the user agreed to. So does what can't
        // be done of it, unless the model gives a new list.
        if self.first_message.is_none() || !new.cannot_do.is_empty() {
            self.cannot_do = new.cannot_do;
        }
        if self.first_message.is_none() {
            self.goal = new.goal;
        }
    }

    /// Whether a plan that has reached its end has left nothing out. A step that failed on the way
    /// has been replaced by others, which the user accepted.
    pub fn is_complete(&self) -> bool {
        self.cannot_do.is_empty() && !self.has_step(Status::Skipped)
    }

    pub fn has_step(&self, status: Status) -> bool {
        self.steps.iter().any(|step| step.status == status)
    }

    /// Gives the current step its verdict. Unless the step is pending or has failed, the following
    /// step becomes the current one.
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
    /// Stores the plan, and whether plan mode is on. This does nothing if the session is not stored
    /// yet, because the plan's row must refer to the session's row.
    pub async fn save_plan(&self, is_planning: bool, plan: Option<&Plan>) -> Result<()> {
        if !self.is_stored() {
            return Ok(());
        }
        let id = self.id.clone();
        let json = serde_json::to_string(&plan)?;
        let has_plan = plan.is_some();
        let saving = self.store.run(move |store| {
            store.db.execute(
                "REPLACE INTO plans VALUES (?, ?, ?)",
                (&id, is_planning, &json),
            )?;
            if has_plan {
                // `--continue` must find a waiting plan, even in a session for a single task.
                store.count_as_chat(&id)?;
            }
            Ok(())
        });
        saving.await
    }

    /// Whether plan mode was on when `save_plan` last stored it.
    pub async fn was_planning(&self) -> Result<bool> {
        let id = self.id.clone();
        let sql = "SELECT planning FROM plans WHERE session = ?";
        let mut rows = self
            .store
            .run(move |store| store.db.rows(sql, [&id]))
            .await?;
        Ok(rows.pop() == Some((true,)))
    }

    /// Returns the session's unfinished plan, if it has one.
    pub async fn load_plan(&self) -> Result<Option<Plan>> {
        let id = self.id.clone();
        let sql = "SELECT json FROM plans WHERE session = ?";
        let mut rows: Vec<(String,)> = self
            .store
            .run(move |store| store.db.rows(sql, [&id]))
            .await?;
        let Some((json,)) = rows.pop() else {
            return Ok(None);
        };
        serde_json::from_str(&json).context("this session's plan is damaged")
    }
}

/// The migrations that make the table of plans. `Store::open` applies them.
pub const TABLES: &[&str] = &["
    CREATE TABLE plans (
        session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        planning INTEGER NOT NULL,
        json TEXT NOT NULL -- the unfinished plan, or null
    );
"];
