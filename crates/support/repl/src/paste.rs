//! A Windows console does not mark a paste. It sends the text as keys, and each line end as Enter,
//! which would send the message. But nobody types as fast as a paste arrives.

use reedline::PasteBurstHook;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Two keys that are closer than this were not typed. A key that is held down repeats more slowly.
const TOO_FAST: Duration = Duration::from_millis(10);
/// A long paste arrives in pieces. This much silence means that it is over.
const QUIET: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct PasteDetector(Mutex<Keys>);

#[derive(Default)]
struct Keys {
    last: Option<Instant>,
    are_pasted: bool,
}

impl PasteDetector {
    fn keys(&self) -> MutexGuard<'_, Keys> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn has_just_had_a_key(&self) -> bool {
        self.keys().last.is_some_and(|key| key.elapsed() < TOO_FAST)
    }
}

impl PasteBurstHook for PasteDetector {
    fn on_char(&self, _: char) {
        let is_too_fast = self.has_just_had_a_key();
        let mut keys = self.keys();
        keys.are_pasted |= is_too_fast;
        keys.last = Some(Instant::now());
    }

    fn enter_is_newline(&self) -> bool {
        self.has_just_had_a_key()
    }

    fn is_burst_active(&self) -> bool {
        self.keys().are_pasted
    }

    fn poll_timeout(&self) -> Duration {
        QUIET
    }

    fn settle(&self) {
        *self.keys() = Keys::default();
    }

    /// `None` inserts the text as it is.
    fn resolve_burst(&self, _: &str) -> Option<String> {
        None
    }
}
