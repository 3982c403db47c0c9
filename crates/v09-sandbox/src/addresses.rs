//! A record of the web addresses that the model did not make up: the hosts that the user has named,
//! and the addresses that have stood whole in a page or a search result.
//!
//! `permissions::may_fetch` says why that matters.

#[cfg(test)]
mod tests;

use common::{Kind, Part};
use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use web_client::{Web, addresses_in, is_echo_of, normal_address};

/// Clones share one record, so a tool sees what has been added since it was lent its copy. The `Rc`
/// does the sharing, and the `RefCell` lets each holder change what is inside.
#[derive(Clone, Default)]
pub struct Addresses {
    /// From `--allow-host`. Each may end in a port.
    allowed_by_flag: Vec<String>,
    hosts: Rc<RefCell<HashSet<String>>>,
    seen: Rc<RefCell<HashSet<String>>>,
}

impl Addresses {
    /// A record that begins with the hosts of `--allow-host`.
    pub fn on_hosts(allowed: &[String]) -> Self {
        Self {
            allowed_by_flag: allowed.to_vec(),
            ..Self::default()
        }
    }

    /// Takes in a message or a result. Only the kind of a part says whose words it holds. A file,
    /// piped input and the model's own text count for nothing, whatever they claim to be.
    pub fn note(&self, parts: &[Part]) {
        for part in parts {
            match &part.kind {
                Kind::Typed | Kind::Job => {
                    self.hosts.borrow_mut().extend(Web::hosts_in(&part.text));
                    self.note_text(&part.text, "");
                }
                Kind::Web { request } => self.note_text(&part.text, request),
                _ => {}
            }
        }
    }

    /// Takes in the addresses in `text`. If it answers the model's `request`, those that merely
    /// repeat the request are left out, because the model wrote them.
    pub fn note_text(&self, text: &str, request: &str) {
        let is_composed = !self.has_seen(request);
        for address in addresses_in(text, request) {
            let is_echo = is_composed && is_echo_of(request, &address);
            if !is_echo {
                self.seen.borrow_mut().insert(address);
            }
        }
    }

    pub fn add_host(&self, host: &str) {
        self.hosts.borrow_mut().insert(host.to_owned());
    }

    /// Whether the user has named or allowed `host`.
    pub fn has_host(&self, host: &str) -> bool {
        self.hosts.borrow().contains(host) || self.is_allowed_by_flag(host)
    }

    pub fn is_allowed_by_flag(&self, host: &str) -> bool {
        let with_port = format!("{host}:");
        let is_it = |allowed: &String| allowed == host || allowed.starts_with(&with_port);
        self.allowed_by_flag.iter().any(is_it)
    }

    /// Whether this very address has been written by someone other than the model.
    pub fn has_seen(&self, address: &str) -> bool {
        normal_address(address).is_some_and(|address| self.seen.borrow().contains(&address))
    }
}
