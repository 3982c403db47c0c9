//! What one conversation owns. No other can see or change any of it.

use crate::frontend::Frontend;
use crate::permissions::Permissions;
use common::{Client, Message, Usage};
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use trace::Trace;
use workspace_files::Workspace;

pub struct State {
    /// The model remembers nothing, so every request carries the whole history.
    pub history: Vec<Message>,
    pub workspace: Workspace,
    /// Each conversation has a clone. Clones share their connections, but not their settings.
    pub client: Client,
    /// Where the run is recorded, if it is. The client adds its requests and replies by itself.
    pub trace: Trace,
    pub frontend: Rc<dyn Frontend>,
    pub permissions: Permissions,
    /// The tools to which the user has said "always".
    pub trusted: RefCell<HashSet<String>>,
    /// Of all turns together.
    pub usage: RefCell<Usage>,
}
