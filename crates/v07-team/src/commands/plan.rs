//! The command `/plan`, and the loading of a plan when its session is resumed.

use crate::conversation::Conversation;
use crate::frontend::Event;
use crate::plan::{self, next::Next};
use crate::response::Response;
use anyhow::{Result, ensure};
use common::Message;

impl Conversation {
    /// Handles `/plan`. With no words it reverses the mode, `on` and `off` set the mode, and `go`
    /// continues an unfinished plan. Any other words are a task, which is sent in plan mode.
    pub async fn plan_command(&mut self, words: &str, line: &Message) -> Result<Response> {
        if words == "go" {
            ensure!(
                self.state.plan.is_some(),
                "this session has no unfinished plan"
            );
            return Ok(Response::ended(
                plan::drive(Next::Review, &mut self.state).await?,
            ));
        }
        let on = if words.is_empty() {
            !self.state.is_planning()
        } else {
            words != "off"
        };
        self.state.set_planning(on);
        self.state.save_plan().await?;
        match words {
            "" | "on" | "off" => Ok(self.describe_mode()),
            task => self.send(line.reworded(task)).await,
        }
    }

    /// Handles `/resume`. If the session has an unfinished plan, this also offers to continue it.
    pub async fn resume_with_plan(&mut self, prefix: &str) -> Result<Response> {
        let recap = self.resume(Some(prefix)).await?;
        self.state.show(Event::Info(&recap));
        self.load_plan().await?;
        if self.state.is_planning() {
            self.state.show(Event::Info(&self.describe_mode().text));
        }
        Ok(Response::ended(self.offer_plan().await?))
    }

    /// Loads the session's plan and mode. Call it after a resume.
    ///
    /// This can switch plan mode on but never off, so a resume never removes the read-only
    /// protection. The mode is set first, so that it is on even if the plan is damaged.
    pub async fn load_plan(&mut self) -> Result<()> {
        self.state.plan = None;
        if self.state.history.was_planning().await? {
            self.state.set_planning(true);
        }
        self.state.plan = self.state.history.load_plan().await?;
        Ok(())
    }

    pub fn describe_mode(&self) -> Response {
        let mode = if self.state.is_planning() {
            "on: the agent can only read"
        } else {
            "off"
        };
        Response::text(format!("Plan mode is {mode}."))
    }
}
