//! Messages that arrive at any time: the flags that open the agent to them, and how one joins a turn
//! that is already running.

use crate::attach::attach_files;
use crate::state::State;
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

impl State {
    /// Adds to the history whatever the user has sent since the last step. The start of a step is the
    /// only safe moment for that, because nothing may come between a call and its result.
    pub async fn take_in_messages(&mut self) {
        for mut message in self.frontend.take_messages() {
            self.trace.joined(&message);
            self.note_hosts(&message);
            attach_files(&mut message, &self.workspace, self.frontend.as_ref()).await;
            self.history.push(message);
        }
    }
}
