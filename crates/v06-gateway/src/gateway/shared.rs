//! What all of a gateway's conversations use.

use super::slots::Slots;
use crate::store::Store;
use channels::{Channels, Settings};
use jiff::civil::Date;
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use tasks::CancellationToken;
use term::Style;

/// The state of which a gateway has only one copy. Every queue holds it through an `Rc`.
pub struct Shared {
    /// The settings from `channels.toml`: who may use the gateway, and with what limits.
    pub settings: Rc<Settings>,
    /// The connections to the chat apps and to the browser page.
    pub channels: Channels,
    pub store: Store,
    /// Limits how many turns run at the same time.
    pub slots: Slots,
    /// For each account, the tokens that running turns have used. They are stored when a turn ends.
    pub unsaved_tokens: RefCell<HashMap<String, usize>>,
    /// For each job's id, the last day on which its chat was told that the job is over a limit.
    pub refused_jobs: RefCell<HashMap<i64, Date>>,
    /// Folders of this machine that an error may name, and that a guest must not see.
    pub private_paths: Vec<String>,
    /// This token is cancelled when the gateway is told to end.
    pub ending: CancellationToken,
}

impl Shared {
    pub fn new(settings: Rc<Settings>, channels: Channels, store: Store) -> Self {
        Self {
            slots: Slots::new(settings.max_turns),
            settings,
            channels,
            store,
            unsaved_tokens: RefCell::default(),
            refused_jobs: RefCell::default(),
            private_paths: Vec::new(),
            ending: CancellationToken::new(),
        }
    }
}

/// Prints a line with the time, for whoever runs the gateway. A line may say who sent a message,
/// but it must never contain the message's text.
pub fn log(text: &str) {
    term::line(
        Style::Plain,
        &format!("{} {text}", jiff::ZonedDateTime::now().strftime("%F %T")),
    );
}
