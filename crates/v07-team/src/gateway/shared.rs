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

pub struct Shared {
    pub settings: Rc<Settings>,
    pub channels: Channels,
    pub store: Store,
    pub slots: Slots,
    /// By account, the tokens of turns that are under way. They are stored when a turn ends.
    pub unsaved_tokens: RefCell<HashMap<String, usize>>,
    /// By job, the last day on which its chat was told that it is over a limit.
    pub refused_jobs: RefCell<HashMap<i64, Date>>,
    /// Folders of this machine that an error may name, and that a guest must not see.
    pub private_paths: Vec<String>,
    /// Cancelled when the gateway is told to end.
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

/// For whoever runs the gateway. It says who and when, and never what was said.
pub fn log(text: &str) {
    term::line(
        Style::Plain,
        &format!("{} {text}", jiff::ZonedDateTime::now().strftime("%F %T")),
    );
}
