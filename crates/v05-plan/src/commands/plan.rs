//! Plan mode by hand, and coming back to a plan.

use crate::conversation::Conversation;
use crate::frontend::Event;
use crate::plan::{self, next::Next};
use crate::response::Response;
use anyhow::{Result, ensure};
use common::Message;

impl Conversation {
    /// `/plan` flips the mode, `/plan go` takes up an unfinished plan, and other words are a task.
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

    /// `/resume`, for a session that may be in the middle of a plan.
    pub async fn resume_with_plan(&mut self, prefix: &str) -> Result<Response> {
        let recap = self.resume(Some(prefix)).await?;
        self.state.show(Event::Info(&recap));
        self.load_plan().await?;
        if self.state.is_planning() {
            self.state.show(Event::Info(&self.describe_mode().text));
        }
        Ok(Response::ended(self.offer_plan().await?))
    }

    /// Call after a resume, which can switch plan mode on but never off. The mode comes first, so that
    /// a damaged plan can't leave it off either.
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
