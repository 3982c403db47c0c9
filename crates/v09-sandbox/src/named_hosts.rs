//! The sandbox's stricter record of hosts: only those that the user has typed or agreed to since
//! the conversation was opened. A page's links, a job's prompt and a resumed session add nothing to
//! it.

use common::Message;
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use web_client::Web;

/// Clones share one record, so a subagent has its parent's.
#[derive(Clone, Default)]
pub struct NamedHosts(Rc<RefCell<HashSet<String>>>);

impl NamedHosts {
    /// Only the typed part of `line` counts. A plan's step and a subagent's task have the user's
    /// role too, but the model wrote those.
    pub fn note(&self, line: &Message) {
        self.0.borrow_mut().extend(Web::hosts_in(line.typed()));
    }

    pub fn add(&self, host: &str) {
        self.0.borrow_mut().insert(host.to_owned());
    }

    pub fn contains(&self, host: &str) -> bool {
        self.0.borrow().contains(host)
    }
}
