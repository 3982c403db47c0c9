//! What one conversation owns. No other can see or change any of it.

use crate::frontend::Frontend;
use crate::store::session::Session;
use crate::window::Gauge;
use common::host::{Web, Workspace};
use common::llm::{Client, Usage};
use common::run::Permissions;
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;

pub struct State {
    /// The model remembers nothing, so every request carries this session's whole view.
    pub history: Session,
    pub workspace: Workspace,
    pub web: Web,
    /// Each conversation has a clone. Clones share their connections, but not their settings.
    pub client: Client,
    pub streaming: bool,
    pub gauge: Cell<Gauge>,
    pub frontend: Rc<dyn Frontend>,
    pub permissions: Permissions,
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
}
