//! Reads a file that the agent needs on its own account, such as instructions or settings.

use anyhow::{Result, ensure};
use std::path::Path;
use text::{decode, encoding_of};

/// Reads prose with [`decode`], dropping the spaces at the ends of its lines. Refuses a file that
/// is over `max_bytes` or is not text.
pub fn read_text(path: &Path, max_bytes: usize) -> Result<String> {
    let bytes = secrets::open::read_small(path, max_bytes)?;
    ensure!(
        encoding_of(&bytes).is_some(),
        "it is not text. Save it as UTF-8"
    );
    let mut text = String::with_capacity(bytes.len());
    for line in decode(&bytes).replace('\r', "\n").split('\n') {
        text.push_str(line.trim_end());
        text.push('\n');
    }
    text.pop();
    Ok(text)
}
