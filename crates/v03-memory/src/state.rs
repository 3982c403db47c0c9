//! What one conversation owns. No other can see or change any of it.

use crate::frontend::Frontend;
use crate::permissions::Permissions;
use crate::store::session::Session;
use crate::window::Gauge;
use common::{Client, Usage};
use std::cell::{Cell, RefCell};
use std::collections::HashSet;
use std::rc::Rc;
use trace::Trace;
use web_client::Web;
use workspace_files::Workspace;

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
