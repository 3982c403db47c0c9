//! The flags of the gateway. They stand apart from it, because `App` reads them, and the gateway
//! uses `App`.

use anyhow::Result;
use channels::Settings;
use startup::{Mode, Run, agent_home};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Take messages from a browser page and from chat apps, and run the scheduled jobs
    #[arg(long, conflicts_with_all = ["task", "stdin", "demo", "replay"])]
    #[arg(conflicts_with_all = ["continue_latest", "resume", "skill", "plan"])]
    pub serve: bool,
    /// The browser page's port [default: 8600, or any that is free]
    #[arg(long, value_name = "N", requires = "serve")]
    pub port: Option<u16>,
    /// The chat apps and webhooks [default: channels.toml in AGENT_HOME]
    #[arg(long, value_name = "FILE")]
    pub channels: Option<PathBuf>,
}

impl Flags {
    /// This also hides the file and its tokens from the tools.
    pub fn load_channels(&self, run: &Run) -> Result<Settings> {
        // A replay has a home of its own, but its tools are real, and must not get the real tokens.
        let home = if run.mode == Mode::Replay {
            agent_home()?
        } else {
            run.home.clone()
        };
        Settings::load(self.channels.as_deref(), &home)
    }
}
