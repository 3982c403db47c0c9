//! The plan in words. The summary is written from the record, never by the model.

use super::execute::APPROVED;
use super::state::{Plan, Status, Step};
use crate::repl::Repl;
use anyhow::Result;
use common::llm::{Message, Role};
use common::term::{self, Mark, Style};
use common::text::one_line;
use std::collections::BTreeSet;

impl Plan {
    /// The whole plan: steps to come in full, and the others by their outcome.
    pub fn describe(&self) -> String {
        let steps = (0..self.steps.len()).map(|at| self.describe_step(at));
        self.preface() + &steps.collect::<String>()
    }

    /// For a step: all that it needs, even if compaction has taken the rest, and nothing to come.
    pub fn briefing(&self) -> String {
        self.preface()
            + (0..=self.next).map(|at| self.describe_step(at)).collect::<String>().trim_end()
    }

    pub fn checklist(&self) -> impl Iterator<Item = (Mark, String)> {
        self.steps.iter().enumerate().map(|(at, step)| match step.status {
            _ if at == self.next => (Mark::InProgress, step.title.clone()),
            Status::Pending => (Mark::Pending, step.title.clone()),
            Status::Done => (Mark::Done, step.title.clone()),
            Status::Unchecked => (Mark::Done, format!("{} (unchecked)", step.title)),
            Status::Failed => (Mark::Failed, step.title.clone()),
            Status::Skipped => (Mark::Skipped, step.title.clone()),
        })
    }

    fn preface(&self) -> String {
        let assumptions =
            self.assumptions.iter().map(|it| format!("Assuming: {}\n", one_line(it, 1000)));
        format!("Goal: {}\n{}", self.goal, assumptions.collect::<String>())
    }

    fn describe_step(&self, at: usize) -> String {
        let Step { title, detail, check, status, note } = &self.steps[at];
        let mut lines = vec![format!("{}. {title}", at + 1)];
        if at >= self.next {
            lines.push(detail.clone());
            lines.extend(check.iter().map(|command| format!("Check: {command}")));
        }
        if *status != Status::Pending || !note.is_empty() {
            // Ten whole notes would fill a small window.
            let room = if at + 2 < self.next { 100 } else { usize::MAX };
            lines.push(format!("{status}: {}", one_line(note, room)));
        }
        lines.join("\n").replace('\n', "\n   ") + "\n"
    }
}

impl Repl {
    pub(super) fn summarise_plan(&mut self, remark: &str) -> Result<()> {
        let plan = self.current_plan()?.clone();
        let went_well =
            plan.steps.iter().all(|it| matches!(it.status, Status::Done | Status::Unchecked));
        let verdict = match went_well {
            _ if plan.next < plan.steps.len() => "Plan failed",
            true => "Plan done",
            false => "Plan finished, but not every step succeeded",
        };
        let mut lines = vec![format!("{verdict}: {}", plan.goal)];
        for (Step { title, status, note, .. }, number) in plan.steps.iter().zip(1..) {
            let note =
                if note.is_empty() { String::new() } else { format!(" ({})", one_line(note, 120)) };
            lines.push(format!("{number}. {status}: {title}{note}"));
        }
        let files = Vec::from_iter(self.files_changed(plan.first_message.unwrap_or(0))?).join(", ");
        lines.push(format!(
            "Files written or edited: {}",
            if files.is_empty() { "none" } else { &files }
        ));
        lines.push(format!("Tokens: {}\n{remark}", plan.tokens));
        let summary = lines.join("\n");
        term::line(Style::Plain, &format!("\n{}", summary.trim_end()));
        term::answer(&summary);
        Ok(())
    }

    /// From the stored messages, so it is right after a crash too.
    pub(super) fn files_changed(&self, from: usize) -> Result<BTreeSet<String>> {
        let messages = self.stored_messages()?;
        let groups =
            messages.get(from..).unwrap_or_default().chunk_by(|_, next| next.role == Role::Tool);
        let calls = groups.flat_map(|group| group[0].calls.iter().zip(&group[1..]));
        let writes = calls.filter(|(call, result)| {
            APPROVED.contains(&&*call.name) && !result.content.starts_with("Error:")
        });
        Ok(writes
            .filter_map(|(call, _)| Some(call.parse_arguments().ok()?["path"].as_str()?.to_owned()))
            .collect())
    }

    pub(super) fn stored_messages(&self) -> Result<Vec<Message>> {
        self.agent.history.store.messages(&self.agent.history.id(), 0)
    }
}

impl Status {
    pub fn style(self) -> Style {
        if self == Status::Failed { Style::Bad } else { Style::Good }
    }
}

impl std::fmt::Display for Status {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Status::Pending => "Pending",
            Status::Done => "Done",
            Status::Unchecked => "Done, unchecked",
            Status::Failed => "Failed",
            Status::Skipped => "Skipped",
        })
    }
}
