//! Keeps the API key off the screen and out of traces, whoever repeats it.

use std::borrow::Cow;
use std::sync::OnceLock;

/// Shorter keys are placeholders such as "ollama", and hiding them would mangle ordinary text.
const SHORTEST_SECRET: usize = 10;

static KEY: OnceLock<String> = OnceLock::new();

pub fn register(key: &str) {
    if key.len() >= SHORTEST_SECRET {
        KEY.get_or_init(|| key.to_owned());
    }
}

pub fn redact(text: &str) -> Cow<'_, str> {
    match KEY.get() {
        Some(key) if text.contains(key) => text.replace(key, "[key hidden]").into(),
        _ => text.into(),
    }
}
