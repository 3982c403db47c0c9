//! The plan is stored beside the transcript, never in it. A transcript gets compacted, and the
//! model can write anything there, "the user has accepted" included.

use super::session::Session;
use crate::step::{Status, Step, Verdict};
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
    /// What all its turns have used.
    pub tokens: usize,
}

impl Plan {
    /// A revision replaces only the future. What was done, and what failed, stays on the record.
    pub fn revise(&mut self, new: Plan) {
        let failed = self
            .steps
            .get(self.next)
            .is_some_and(|step| step.status == Status::Failed);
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
    /// A session in which nothing has been said has no row, and so no plan.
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
                store.count_as_chat(&id)?; // `--continue` must find a plan that waits
            }
            Ok(())
        });
        saving.await
    }

    pub async fn was_planning(&self) -> Result<bool> {
        let id = self.id.clone();
        let sql = "SELECT planning FROM plans WHERE session = ?";
        let mut rows = self
            .store
            .run(move |store| store.db.rows(sql, [&id]))
            .await?;
        Ok(rows.pop() == Some((true,)))
    }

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

pub const TABLES: &[&str] = &["
    CREATE TABLE plans (
        session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        planning INTEGER NOT NULL,
        json TEXT NOT NULL -- the unfinished plan, or null
    );
"];
