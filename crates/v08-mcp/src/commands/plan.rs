//! Plan mode by hand, and coming back to a plan.

use crate::conversation::Conversation;
use crate::plan::{self, next::Next, review};
use crate::response::Response;
use anyhow::{Result, ensure};

impl Conversation {
    /// `/plan` flips the mode, `/plan go` takes up an unfinished plan, and other words are a task.
    pub async fn plan_command(&mut self, argument: &str) -> Result<Response> {
        if argument == "go" {
            ensure!(self.state.plan.is_some(), "this session has no unfinished plan");
            let status = plan::drive(Next::Review, &self.agent, &mut self.state).await?;
            return Ok(Response::status(status));
        }
        let on = if argument.is_empty() { !self.state.is_planning() } else { argument != "off" };
        self.state.set_planning(on);
        self.state.save_plan()?;
        match argument {
            "" | "on" | "off" => Ok(self.describe_mode()),
            task => self.message(task).await,
        }
    }

    /// After a resume, which can switch plan mode on but never off. The mode comes first, so that a
    /// damaged plan can't leave it off either.
    pub fn load_plan(&mut self) -> Result<()> {
        self.state.plan = None;
        self.state.set_planning(self.state.is_planning() || self.state.history.was_planning()?);
        self.state.plan = self.state.history.load_plan()?;
        Ok(())
    }

    /// Takes up the plan that was loaded, if there is one. A message that is waiting may be about
    /// something else, so it goes first. Returns the exit status.
    pub async fn offer_plan(&mut self) -> Result<u8> {
        if self.state.plan.is_some() && !self.state.frontend.has_message_waiting() {
            return plan::drive(Next::Review, &self.agent, &mut self.state).await;
        }
        review::mention_plan(&self.state);
        Ok(0)
    }

    pub fn describe_mode(&self) -> Response {
        let mode = if self.state.is_planning() { "on: the agent can only read" } else { "off" };
        Response::text(format!("Plan mode is {mode}."))
    }
}
