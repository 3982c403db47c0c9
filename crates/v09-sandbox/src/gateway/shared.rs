//! What all of a gateway's conversations use.

use crate::store::Store;
use channels::{Channels, Settings};
use common::run::CancellationToken;
use common::term::{self, Style};
use std::sync::Arc;
use tokio::sync::Semaphore;

/// Each holds memory and an open file. Any more are let go as soon as they have answered.
const MAX_IDLE: usize = 100;

pub struct Shared {
    pub settings: Settings,
    pub channels: Channels,
    pub store: Store,
    /// `--yes`. It speaks for the owner alone.
    pub yes: bool,
    /// A semaphore is a box of tickets. Whoever finds it empty waits until one is put back.
    pub places: Arc<Semaphore>,
    pub idle_places: Semaphore,
    /// Cancelled when the gateway is told to end.
    pub ending: CancellationToken,
}

impl Shared {
    pub fn new(settings: Settings, channels: Channels, store: Store, yes: bool) -> Self {
        let places = Arc::new(Semaphore::new(settings.max_turns));
        let (idle_places, ending) = (Semaphore::new(MAX_IDLE), CancellationToken::new());
        Self { settings, channels, store, yes, places, idle_places, ending }
    }
}

/// For whoever runs the gateway. It says who and when, and never what was said.
pub fn log(text: &str) {
    term::line(Style::Plain, &format!("{} {text}", jiff::ZonedDateTime::now().strftime("%F %T")));
}
