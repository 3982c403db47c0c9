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
use web_client::{Web, addresses_in, links_beyond_echoes, links_on, normal_address, query_holds};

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
                    self.note_text(&part.text);
                }
                Kind::Page { address } => self.note_page(&part.text, address),
                Kind::Search { query } => self.note_search(&part.text, query),
                _ => {}
            }
        }
    }

    /// Takes in the addresses in a text that the model has had no hand in.
    pub fn note_text(&self, text: &str) {
        self.seen.borrow_mut().extend(addresses_in(text));
    }

    /// A search engine may repeat the query, which the model wrote. Such an address is left out.
    pub fn note_search(&self, results: &str, query: &str) {
        let mut addresses = addresses_in(results);
        addresses.retain(|address| !query_holds(query, address));
        self.seen.borrow_mut().extend(addresses);
    }

    /// So may a page repeat its own address. That matters only if the model composed it.
    fn note_page(&self, text: &str, address: &str) {
        let links = if self.has_seen(address) {
            links_on(text, address)
        } else {
            links_beyond_echoes(text, address)
        };
        self.seen.borrow_mut().extend(links);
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
