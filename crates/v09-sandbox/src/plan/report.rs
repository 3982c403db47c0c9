//! Writes a plan as text, for the user and for the model. The final summary is made from the stored
//! record and not by the model, which could claim work that it has not done.

use crate::frontend::Event;
use crate::state::State;
use crate::step::{Status, Step};
use crate::store::changes::files_changed;
use crate::store::plan::Plan;
use anyhow::Result;
use text::one_line;

impl Plan {
    /// Describes the whole plan. Settled steps show their outcome, and the remaining steps show
    /// their instructions.
    pub fn describe(&self) -> String {
        let steps = (0..self.steps.len()).map(|at| self.describe_step(at));
        self.preface() + &steps.collect::<String>()
    }

    /// Describes the plan up to and including the current step. The model then has what it needs
    /// even after a compaction. Later steps are left out, so that it does not start on them.
    pub fn briefing(&self) -> String {
        self.preface()
            + (0..=self.next)
                .map(|at| self.describe_step(at))
                .collect::<String>()
                .trim_end()
    }

    /// Names the current step, as in "Step 2 of 5".
    pub fn heading(&self) -> String {
        format!("Step {} of {}", self.next + 1, self.steps.len())
    }

    /// Returns the lines that come before the steps: the goal, the assumptions, and what can't be
    /// done.
    fn preface(&self) -> String {
        let assumptions = self
            .assumptions
            .iter()
            .map(|it| format!("Assuming: {}\n", one_line(it, 1000)));
        let assumptions: String = assumptions.collect();
        format!(
            "Goal: {}\n{assumptions}{}",
            self.goal,
            self.describe_what_is_left_out()
        )
    }

    fn describe_what_is_left_out(&self) -> String {
        self.cannot_do
            .iter()
            .map(|part| format!("Can't be done: {part}\n"))
            .collect()
    }

    /// Describes the step at position `at`, which counts from 0.
    fn describe_step(&self, at: usize) -> String {
        let Step {
            title,
            check,
            status,
            note,
            ..
        } = &self.steps[at];
        let mut lines = vec![format!("{}. {title}", at + 1)];
        if at >= self.next {
            lines.extend(self.steps[at].instructions());
        }
        if *status != Status::Pending || !note.is_empty() {
            // Ten whole notes would fill a small window. So a note is shortened if its step is more
            // than two steps before the current one.
            let room = if at + 2 < self.next { 100 } else { usize::MAX };
            lines.push(format!("{status}: {}", one_line(note, room)));
        }
        if *status == Status::Done && check.is_some() {
            lines.push("Its check passed.".into());
        }
        // Every line after the title is indented, including the lines inside a step's detail.
        lines.join("\n").replace('\n', "\n   ") + "\n"
    }
}

/// Shows how the plan has ended, step by step. `remark` may be empty.
pub async fn summarise(remark: &str, state: &mut State) -> Result<()> {
    let plan = state.current_plan()?.clone();
    let result = if plan.next < plan.steps.len() {
        "Plan failed"
    } else if plan.is_complete() && !plan.has_step(Status::Failed) {
        "Plan done"
    } else if plan.steps.is_empty() {
        "No plan is possible"
    } else if !plan.cannot_do.is_empty() {
        "Plan finished, but a part of the request is not done"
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
            format!(" ({})", one_line(note, 300))
        };
        summary += &format!("{number}. {status}: {title}{note}\n");
    }
    summary += &plan.describe_what_is_left_out();
    let mut files = Vec::new();
    if let Some(first) = plan.first_message {
        files = files_changed(&state.history.work_since(first).await?);
    }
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
