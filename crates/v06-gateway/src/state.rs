//! What one conversation owns. `App::open` makes it, and the loop works on it.

use crate::background::BackgroundCommands;
use crate::context_window::RequestSize;
use crate::frontend::{Event, Frontend};
use crate::grants::{Grants, Phase};
use crate::limits::Limits;
use crate::registry::Registry;
use crate::store::plan::Plan;
use crate::store::session::Session;
use crate::tool::Handback;
use anyhow::{Context, Result};
use common::{Client, Message, Usage};
use std::rc::Rc;
use trace::Trace;
use web_client::Web;
use workspace_files::Workspace;

pub struct State {
    /// The model remembers nothing, so every request carries all of these messages.
    pub history: Session,
    /// Sends requests to the model.
    pub client: Client,
    pub is_streaming: bool,
    pub last_request: RequestSize,
    pub registry: Registry,
    pub grants: Grants,
    /// The most that each turn may use.
    pub limits: Limits,
    pub workspace: Rc<Workspace>,
    pub web: Rc<Web>,
    pub frontend: Rc<dyn Frontend>,
    /// The record that `--trace` writes. The client adds its requests and replies by itself.
    pub trace: Trace,
    /// Whether `--hints` was given.
    pub has_hints: bool,
    /// The tokens of all the turns that have ended.
    pub usage: Usage,
    /// This session's unfinished plan.
    pub plan: Option<Plan>,
    /// What a tool has just handed back. That ends the turn, and the plan then takes it from here.
    pub handback: Option<Handback>,
    pub background: BackgroundCommands,
}

impl State {
    pub fn show(&self, event: Event) {
        self.frontend.show(event);
    }

    /// Call for each line that comes from the user. The hosts that it names need no question.
    pub fn note_hosts(&self, line: &Message) {
        self.grants.addresses.note(&line.parts);
    }

    pub fn is_planning(&self) -> bool {
        self.grants.phase == Phase::Planning
    }

    pub fn set_planning(&mut self, on: bool) {
        self.grants.phase = if on { Phase::Planning } else { Phase::Chat };
    }

    pub fn current_plan(&mut self) -> Result<&mut Plan> {
        self.plan.as_mut().context("there is no plan")
    }

    /// Stores the plan, and whether plan mode is on.
    pub async fn save_plan(&self) -> Result<()> {
        self.history
            .save_plan(self.is_planning(), self.plan.as_ref())
            .await
    }
}
