//! What it takes to start a server, at first and again.

use crate::entry::Settings;
use serde_json::Value;
use std::path::PathBuf;

/// Gets a title that says which way a message goes, and the message.
pub type Watcher = fn(&str, &Value);

pub(crate) struct Recipe {
    pub name: String,
    pub settings: Settings,
    pub workspace: PathBuf,
    pub watcher: Option<Watcher>,
}
