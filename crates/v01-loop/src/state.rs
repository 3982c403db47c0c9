//! What one conversation owns. `App::open` makes it, and the loop works on it.

use crate::frontend::{Event, Frontend};
use crate::grants::Grants;
use crate::limits::Limits;
use crate::registry::Registry;
use common::{Client, Message, Usage};
use std::rc::Rc;
use trace::Trace;
use workspace_files::Workspace;

pub struct State {
    /// The model remembers nothing, so every request carries all of these messages.
    pub history: Vec<Message>,
    /// Sends requests to the model.
    pub client: Client,
    pub registry: Registry,
    pub grants: Grants,
    /// The most that each turn may use.
    pub limits: Limits,
    pub workspace: Rc<Workspace>,
    pub frontend: Rc<dyn Frontend>,
    /// The record that `--trace` writes. The client adds its requests and replies by itself.
    pub trace: Trace,
    /// Whether `--hints` was given.
    pub has_hints: bool,
    /// The tokens of all the turns that have ended.
    pub usage: Usage,
}

impl State {
    pub fn show(&self, event: Event) {
        self.frontend.show(event);
    }
}
