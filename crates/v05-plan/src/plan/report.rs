//! The plan in words. The summary is written from the record, never by the model.

use crate::frontend::Event;
use crate::state::State;
use crate::step::{Status, Step};
use crate::store::changes::files_changed;
use crate::store::plan::Plan;
use anyhow::Result;
use text::one_line;

impl Plan {
    /// The whole plan: steps to come in full, and the others by their outcome.
    pub fn describe(&self) -> String {
        let steps = (0..self.steps.len()).map(|at| self.describe_step(at));
        self.preface() + &steps.collect::<String>()
    }

    /// For a step: all that it needs, even if compaction has taken the rest, and nothing to come.
    pub fn briefing(&self) -> String {
        self.preface()
            + (0..=self.next)
                .map(|at| self.describe_step(at))
                .collect::<String>()
                .trim_end()
    }

    pub fn heading(&self) -> String {
        format!("Step {} of {}", self.next + 1, self.steps.len())
    }

    fn preface(&self) -> String {
        let assumptions = self
            .assumptions
            .iter()
            .map(|it| format!("Assuming: {}\n", one_line(it, 1000)));
        format!("Goal: {}\n{}", self.goal, assumptions.collect::<String>())
    }

    fn describe_step(&self, at: usize) -> String {
        let Step {
            title,
            status,
            note,
            ..
        } = &self.steps[at];
        let mut lines = vec![format!("{}. {title}", at + 1)];
        if at >= self.next {
            lines.extend(self.steps[at].instructions());
        }
        if *status != Status::Pending || !note.is_empty() {
            // Ten whole notes would fill a small window.
            let room = if at + 2 < self.next { 100 } else { usize::MAX };
            lines.push(format!("{status}: {}", one_line(note, room)));
        }
        lines.join("\n").replace('\n', "\n   ") + "\n"
    }
}

/// Shows how the plan has ended, step by step. `remark` may be empty.
pub async fn summarise(remark: &str, state: &mut State) -> Result<()> {
    let plan = state.current_plan()?.clone();
    let went_well = |step: &Step| matches!(step.status, Status::Done | Status::Unchecked);
    let result = if plan.next < plan.steps.len() {
        "Plan failed"
    } else if plan.steps.iter().all(went_well) {
        "Plan done"
    } else {
        "Plan finished, but not every step succeeded"
    };
    let mut summary = format!("{result}: {}\n", plan.goal);
    for (
        Step {
            title,
            status,
            note,
            ..
        },
        number,
    ) in plan.steps.iter().zip(1..)
    {
        let note = if note.is_empty() {
            String::new()
        } else {
            format!(" ({})", one_line(note, 120))
        };
        summary += &format!("{number}. {status}: {title}{note}\n");
    }
    let work = state
        .history
        .work_since(plan.first_message.unwrap_or(0))
        .await?;
    let files = files_changed(&work);
    let files = if files.is_empty() {
        "none".into()
    } else {
        files.join(", ")
    };
    summary += &format!(
        "Files written or edited: {files}\nTokens: {}\n{remark}",
        plan.tokens
    );
    state.trace.stop("plan_ended", &summary);
    state.show(Event::Summary(&summary));
    state.show(Event::Answered(&summary));
    Ok(())
}
