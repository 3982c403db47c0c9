//! Keeps keys off the screen and out of traces, whoever repeats them.
//!
//! The list belongs to the process, and not to a client: what one conversation must not show, no
//! other may show either.

use std::borrow::Cow;
use std::sync::{PoisonError, RwLock};

/// Shorter keys are placeholders such as "ollama", and hiding them would mangle ordinary text.
const SHORTEST_SECRET: usize = 10;

/// The longest first, so that a key which begins with another is hidden whole.
static KEYS: RwLock<Vec<String>> = RwLock::new(Vec::new());

pub fn register(key: &str) {
    let mut keys = KEYS.write().unwrap_or_else(PoisonError::into_inner);
    if key.len() >= SHORTEST_SECRET && !keys.iter().any(|known| known == key) {
        keys.push(key.to_owned());
        keys.sort_by_key(|key| std::cmp::Reverse(key.len()));
    }
}

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut text = Cow::from(text);
    for key in KEYS.read().unwrap_or_else(PoisonError::into_inner).iter() {
        if text.contains(key) {
            text = text.replace(key, "[key hidden]").into();
        }
    }
    text
}

#[test]
fn every_clients_key_is_hidden() {
    for key in ["sk-first-client", "sk-first-client-and-more", "short"] {
        crate::llm::Client::new("http://127.0.0.1:9/v1", "model", Some(key)).unwrap();
    }
    let text = "sk-first-client, sk-first-client-and-more, short";
    assert_eq!(redact(text), "[key hidden], [key hidden], short");
}
