//! The texts of the latest documents. A long one is read a page at a time, and a folder is searched
//! several times over, so most documents are wanted again at once.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;

const MAX_BYTES: usize = 32 * 1024 * 1024;
const MAX_TEXTS: usize = 1000;

/// Each key with its text, the oldest first. A key is made from a file's bytes, so a text is never
/// out of date.
static TEXTS: Mutex<VecDeque<(String, Arc<str>)>> = Mutex::new(VecDeque::new());

pub fn get(key: &str) -> Option<Arc<str>> {
    let texts = TEXTS.lock();
    let (_, text) = texts.iter().find(|(other, _)| other == key)?;
    Some(text.clone())
}

pub fn put(key: String, text: Arc<str>) {
    let mut texts = TEXTS.lock();
    texts.push_back((key, text));
    while texts.len() > MAX_TEXTS
        || texts.iter().map(|(_, text)| text.len()).sum::<usize>() > MAX_BYTES
    {
        texts.pop_front();
    }
}
