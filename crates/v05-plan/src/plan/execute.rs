//! Doing: a turn of the loop for each step, each with its own limits.

use super::Next;
use super::state::Status;
use crate::agent::{Event, Frontend};
use crate::limits::{Budget, Stop};
use crate::memory::sessions::ATTACHED;
use crate::registry::{Phase, Risk};
use crate::repl::Repl;
use crate::view::View;
use anyhow::Result;
use common::llm::{Role, ToolCall};
use common::run::Approval;
use common::term::{self, Checklist, Style};
use common::text::clip;
use futures_util::future::LocalBoxFuture;
use serde_json::json;

pub const APPROVED: [&str; 2] = ["write_file", "edit_file"];
const STEP: &str = include_str!("step.md");
const REFLECT: &str = include_str!("reflect.md");
const REMINDER: &str =
    "This step is still open. Finish it, see that it worked, then call finish_step.";
const INTERRUPTED: &str = "An earlier attempt was interrupted, and may have partly run.";
const FAILED: u8 = 3;

impl Repl {
    pub(super) async fn step(&mut self) -> Result<Next> {
        let plan = self.current_plan()?.clone();
        let Some(step) = plan.steps.get(plan.next) else { return Ok(Next::Reflect) };
        self.record(Status::Pending, INTERRUPTED.into())?; // which stands if we never get further
        let heading = format!("Step {} of {}", plan.next + 1, plan.steps.len());
        term::line(Style::Bold, &format!("\n{heading}, In progress: {}", step.title));

        let checklist = Checklist::show(plan.checklist());
        let prompt = format!("{heading}: {}{ATTACHED}{}\n\n{STEP}", step.title, plan.briefing());
        let outcome = match (self.carry_out(&prompt).await, &step.check) {
            (Ok((Status::Done, note)), Some(command)) => self.check(command, note).await,
            (outcome, _) => outcome,
        };
        drop(checklist);

        let (status, note) = match outcome {
            Ok(outcome) => outcome,
            Err(Stop::Interrupted) => return Ok(pause()),
            Err(stop) => (Status::Failed, stop.to_string()),
        };
        term::line(status.style(), &format!("{heading}, {status}: {note}"));
        self.record(status, note)?;
        if status == Status::Failed { self.recover() } else { Ok(Next::Step) }
    }

    /// What the model says of the step. Prose, or a claim made too soon, gets one reminder.
    async fn carry_out(&mut self, prompt: &str) -> Result<(Status, String), Stop> {
        for prompt in [prompt, &format!("{REMINDER} {prompt}")] {
            let stop = self.accepted_turn(Phase::Step, prompt).await;
            // If another call of the same reply failed, the claim was made before that was known.
            let view = self.agent.history.view();
            let mut results = view.iter().rev().take_while(|it| it.role == Role::Tool);
            let too_soon = results.any(|result| result.content.starts_with("Error:"));
            match (self.inbox.outcome.take(), stop) {
                (Some((Status::Done, _)), _) if too_soon => {}
                (Some(outcome), _) => return Ok(outcome),
                (None, Stop::Answered(_)) => {}
                (None, stop) => return Err(stop),
            }
        }
        Ok((Status::Failed, "The model gave no valid finish_step.".into()))
    }

    /// The check is a command that the model wrote, so it takes the same road as any other call.
    async fn check(&self, command: &str, note: String) -> Result<(Status, String), Stop> {
        let arguments = json!({"command": command, "timeout": self.agent.limits.max_seconds});
        let call = ToolCall::new("check", "run_command", &arguments.to_string());
        let mut budget = Budget::new(self.agent.limits, self.view.interrupt());
        let result = self.agent.act(&call, None, &mut budget, &self.view).await;
        match (result.outcome, budget.start_step()) {
            (_, Err(stop @ (Stop::Interrupted | Stop::Seconds))) => Err(stop),
            (Ok(_), _) => Ok((Status::Done, note)),
            (Err(why), _) if why.starts_with("not run") => Ok((Status::Unchecked, note)),
            (Err(why), _) => Ok((Status::Failed, format!("Its check: {}", clip(why.trim(), 1500)))),
        }
    }

    /// `--yes` has no answer to this question: with nobody to ask, the plan stops.
    fn recover(&mut self) -> Result<Next> {
        match self.view.console.choose("What now?", &["retry", "skip", "replan", "stop"]) {
            Some("retry") => Ok(Next::Step),
            Some("skip") => {
                let plan = self.current_plan()?;
                let why = format!("after failing: {}", plan.steps[plan.next].note);
                self.record(Status::Skipped, why).map(|()| Next::Step)
            }
            Some("replan") => self.replan("That step failed. Use what you have learnt."),
            _ => self.summarise_plan("").map(|()| Next::Leave(FAILED)),
        }
    }

    /// Once only: a model that is asked again always finds something more.
    pub(super) async fn reflect(&mut self) -> Result<Next> {
        term::line(Style::Bold, "\nReflection");
        let before = self.stored_messages()?.len();
        let prompt = format!("Reflect.{ATTACHED}{}\n{REFLECT}", self.current_plan()?.describe());
        let (remark, status) = match self.accepted_turn(Phase::Chat, &prompt).await {
            Stop::Interrupted => return Ok(pause()),
            Stop::Answered(answer) => {
                term::answer(&answer);
                let fixed = !self.files_changed(before)?.is_empty();
                (
                    if fixed {
                        "The reflection changed files, and no check has run since."
                    } else {
                        ""
                    },
                    0,
                )
            }
            stop => ("The reflection did not finish.", stop.describe().1),
        };
        self.summarise_plan(remark)?;
        self.plan = None;
        Ok(Next::Leave(status))
    }

    async fn accepted_turn(&mut self, phase: Phase, prompt: &str) -> Stop {
        let before = self.agent.usage.total();
        self.agent.registry.phase = phase;
        let stop = self.agent.turn(prompt, &Accepted(&self.view)).await;
        self.agent.registry.phase = Phase::Chat;
        self.plan.iter_mut().for_each(|plan| plan.tokens += self.agent.usage.total() - before);
        stop
    }

    fn record(&mut self, status: Status, note: String) -> Result<()> {
        let plan = self.current_plan()?;
        let step = &mut plan.steps[plan.next];
        (step.status, step.note) = (status, note);
        plan.next += usize::from(!matches!(status, Status::Pending | Status::Failed));
        self.save_plan()
    }
}

fn pause() -> Next {
    term::line(Style::Dim, "The plan is paused; /plan go takes it up again.");
    Next::Leave(130)
}

/// The terminal, as the loop sees it under an accepted plan. The approval lives in this value and
/// nowhere else, so it can't outlast the turn.
struct Accepted<'a>(&'a View);

impl Frontend for Accepted<'_> {
    fn show(&self, event: Event) {
        match event {
            // What the model says along the way is not the final answer.
            Event::Stopped(Stop::Answered(_), budget) => {
                self.0.show(Event::Stopped(&Stop::HandedBack, budget))
            }
            event => self.0.show(event),
        }
    }

    fn approve(&self, tool: &str, risk: Risk, preview: &str) -> Approval {
        if !APPROVED.contains(&tool) {
            return self.0.approve(tool, risk, preview);
        }
        term::diff(preview);
        Approval::Yes
    }

    fn interrupt(&self) -> LocalBoxFuture<'static, ()> {
        self.0.interrupt()
    }
}
