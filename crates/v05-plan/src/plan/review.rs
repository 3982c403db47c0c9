//! Deciding: the model looks and proposes, and the user says yes or no.

use super::Next;
use crate::memory::sessions::ATTACHED;
use crate::repl::Repl;
use anyhow::Result;
use common::term::{self, Style};

/// It goes with the message, because the system prompt must not change.
const EXPLORE: &str = include_str!("explore.md");
const TERMS: &str = "Accepting approves write_file and edit_file for as long as this plan runs.\n\
                     Commands keep their usual rules.";

impl Repl {
    pub(super) async fn explore(&mut self, text: &str) -> Result<Next> {
        self.set_planning(true);
        self.agent.history.create()?;
        self.save_plan()?; // so that a crash can't switch plan mode off
        let before = self.agent.usage.total();
        let stop = self.agent.turn(&format!("{text}{ATTACHED}{EXPLORE}"), &self.view).await;
        let Some(new) = self.inbox.plan.take() else {
            self.mention_plan();
            return Ok(Next::Leave(stop.describe().1)); // a plain answer, or a limit
        };
        match &mut self.plan {
            Some(old) if !old.accepted => old.revise(new),
            _ => {
                if let Some(old) = self.plan.replace(new) {
                    term::line(Style::Warn, &format!("This replaces the plan for: {}", old.goal));
                }
            }
        }
        self.current_plan()?.tokens += self.agent.usage.total() - before;
        Ok(Next::Review)
    }

    /// The answer comes from the keyboard or from `--yes`. Nothing in the conversation is read here.
    pub(super) fn review(&mut self) -> Result<Next> {
        let plan = self.current_plan()?.clone();
        let (console, text) = (&self.view.console, plan.describe());
        term::line(Style::Plain, &format!("\n{text}"));
        term::line(Style::Warn, TERMS);
        let question = match plan.accepted {
            true if plan.next < plan.steps.len() => format!("Go on from step {}?", plan.next + 1),
            true => "Go on with the reflection?".to_owned(),
            false => "Run this plan?".to_owned(),
        };
        let choice = match console.assumes_yes() {
            true => Some("accept"),
            false => console.choose(&question, &["accept", "modify", "cancel"]),
        };
        let feedback =
            if choice == Some("modify") { console.ask("What should change?") } else { None };
        match (choice, feedback) {
            (Some("accept"), _) => self.accept(),
            (Some("cancel"), _) => {
                self.plan = None;
                term::line(Style::Dim, "The plan is cancelled.");
                Ok(Next::Leave(0))
            }
            (_, Some(feedback)) if feedback.is_empty() => Ok(Next::Review),
            (_, Some(feedback)) => self.replan(&feedback),
            _ if console.can_choose() => {
                term::line(Style::Dim, "The plan is kept; /plan go takes it up again.");
                Ok(Next::Leave(130))
            }
            _ => {
                term::answer(&text);
                term::line(Style::Dim, "The plan is waiting. To run it: --continue --yes");
                Ok(Next::Leave(0))
            }
        }
    }

    /// Whatever comes back has to be accepted again.
    pub(super) fn replan(&mut self, reason: &str) -> Result<Next> {
        let plan = self.current_plan()?;
        plan.accepted = false;
        let ask = "Submit a revised plan, with only the steps that are still to do.";
        Ok(Next::Explore(format!("{reason}{ATTACHED}{}\n{ask}", plan.describe())))
    }

    fn accept(&mut self) -> Result<Next> {
        let messages = self.stored_messages()?.len();
        self.set_planning(false);
        let plan = self.current_plan()?;
        plan.accepted = true;
        plan.first_message.get_or_insert(messages);
        Ok(Next::Step)
    }
}
