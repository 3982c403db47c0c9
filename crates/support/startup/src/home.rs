//! The agent's own folder.

use anyhow::{Context, Result};
use etcetera::BaseStrategy;
use std::path::PathBuf;

const FOLDER: &str = "agent-course";

/// `AGENT_HOME`, or else our folder in the platform's data folder.
pub fn agent_home() -> Result<PathBuf> {
    if let Some(home) = std::env::var_os("AGENT_HOME").filter(|home| !home.is_empty()) {
        return Ok(home.into());
    }
    let platform = etcetera::base_strategy::choose_native_strategy();
    let platform = platform.context("cannot find your data folder: set AGENT_HOME")?;
    let home = platform.data_dir().join(FOLDER);
    // On Windows that is Roaming AppData. Schools put it on a network share, where SQLite's log does
    // not work, so it is used only if something is stored there already. The other is Local AppData.
    if cfg!(windows) && !home.exists() {
        return Ok(platform.cache_dir().join(FOLDER));
    }
    Ok(home)
}
