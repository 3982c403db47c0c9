//! Separate deciding from doing. A plan is a layer over the one loop: it calls [`Agent::turn`] to
//! explore, once for each step, and once more to reflect.
//!
//! * This file: plan mode, and the order of the phases.
//! * `state`: the plan, and how far it has got.
//! * `tools`: the two calls with which the model hands back to us.
//! * `review`: exploring, and the user's decision.
//! * `execute`: the steps, their checks, and the reflection.
//! * `report`: the plan as people and the model read it.
//!
//! [`Agent::turn`]: crate::agent::Agent::turn

mod execute;
mod report;
mod review;
pub mod state;
pub mod tools;

use crate::registry::Phase;
use crate::repl::Repl;
use anyhow::{Result, ensure};
use common::term::{self, Style};

/// Each phase says which comes next.
pub enum Next {
    /// With the user's request or feedback.
    Explore(String),
    Review,
    Step,
    Reflect,
    /// With the exit status.
    Leave(u8),
}

impl Repl {
    pub async fn drive(&mut self, mut next: Next) -> Result<u8> {
        loop {
            next = match next {
                Next::Explore(text) => self.explore(&text).await?,
                Next::Review => self.review()?,
                Next::Step => self.step().await?,
                Next::Reflect => self.reflect().await?,
                Next::Leave(status) => return Ok(status),
            };
            self.save_plan()?;
        }
    }

    /// `/plan` flips the mode, `/plan go` takes up an unfinished plan, and other words are a task.
    pub async fn plan_command(&mut self, argument: &str) -> Result<u8> {
        if argument == "go" {
            ensure!(self.plan.is_some(), "this session has no unfinished plan");
            return self.drive(Next::Review).await;
        }
        self.set_planning(if argument.is_empty() {
            !self.is_planning()
        } else {
            argument != "off"
        });
        self.save_plan()?;
        match argument {
            "" | "on" | "off" => self.announce_mode(),
            task => return self.message(task).await,
        }
        Ok(0)
    }

    /// After a resume. A task on the command line may be about something else, so it goes first.
    pub async fn offer_plan(&mut self) -> Result<u8> {
        if self.plan.is_some() && !self.view.console.has_task() {
            return self.drive(Next::Review).await;
        }
        self.mention_plan();
        Ok(0)
    }

    fn mention_plan(&self) {
        if let Some(plan) = &self.plan {
            let advice = "/plan go lets you run, change or cancel it";
            term::line(Style::Warn, &format!("Still waiting, as it was: {} ({advice})", plan.goal));
        }
    }

    pub fn is_planning(&self) -> bool {
        self.agent.registry.phase == Phase::Planning
    }

    pub fn set_planning(&mut self, on: bool) {
        self.agent.registry.phase = if on { Phase::Planning } else { Phase::Chat };
    }

    pub fn announce_mode(&self) {
        let mode = if self.is_planning() { "on: the agent can only read" } else { "off" };
        term::line(Style::Dim, &format!("Plan mode is {mode}."));
    }
}
