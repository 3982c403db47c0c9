//! What one conversation owns. No other can see or change any of it.

use crate::frontend::Frontend;
use crate::permissions::Permissions;
use crate::store::plan::Plan;
use crate::store::session::Session;
use crate::window::Gauge;
use anyhow::{Context, Result};
use common::{Client, Usage};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use trace::Trace;
use web_client::Web;
use workspace_files::Workspace;

#[derive(Clone, Copy, PartialEq)]
pub enum Phase {
    Chat,
    /// Plan mode.
    Planning,
    /// A step of an accepted plan.
    Step,
}

pub struct State {
    /// The model remembers nothing, so every request carries this session's whole view.
    pub history: Session,
    pub workspace: Workspace,
    pub web: Web,
    /// Each conversation has a clone. Clones share their connections, but not their settings.
    pub client: Client,
    /// Where the run is recorded, if it is. The client adds its requests and replies by itself.
    pub trace: Trace,
    pub streaming: bool,
    pub gauge: Cell<Gauge>,
    pub frontend: Rc<dyn Frontend>,
    pub permissions: Permissions,
    pub phase: Phase,
    /// This session's unfinished plan.
    pub plan: Option<Plan>,
    /// The tools to which the user has said "always".
    pub trusted: RefCell<HashSet<String>>,
    /// Of all turns together.
    pub usage: RefCell<Usage>,
}

impl State {
    /// Waits for the answer to a question. `None` if the user stops the work instead.
    pub async fn ask<T>(&self, answer: impl Future<Output = T>) -> Option<T> {
        self.frontend.cancellation().run_until_cancelled(answer).await
    }

    pub fn is_planning(&self) -> bool {
        self.phase == Phase::Planning
    }

    pub fn set_planning(&mut self, on: bool) {
        self.phase = if on { Phase::Planning } else { Phase::Chat };
    }

    pub fn current_plan(&mut self) -> Result<&mut Plan> {
        self.plan.as_mut().context("there is no plan")
    }

    /// Stores the plan, and whether plan mode is on.
    pub fn save_plan(&self) -> Result<()> {
        self.history.save_plan(self.is_planning(), self.plan.as_ref())
    }
}
