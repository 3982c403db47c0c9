//! What one conversation owns. No other can see or change any of it.

use crate::frontend::Frontend;
use common::host::{Web, Workspace};
use common::llm::{Client, Message, Usage};
use common::run::Permissions;
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

pub struct State {
    /// The model remembers nothing, so every request carries the whole history.
    pub history: Vec<Message>,
    pub workspace: Workspace,
    pub web: Web,
    /// Each conversation has a clone. Clones share their connections, but not their settings.
    pub client: Client,
    pub streaming: bool,
    pub frontend: Rc<dyn Frontend>,
    pub permissions: Permissions,
    /// The tools to which the user has said "always".
    pub trusted: RefCell<HashSet<String>>,
    /// Of all turns together.
    pub usage: RefCell<Usage>,
}
