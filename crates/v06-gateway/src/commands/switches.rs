//! The commands `/stream` and `/think`. Each changes a setting for this conversation only.

use crate::conversation::Conversation;
use crate::response::Response;
use anyhow::{Result, bail};

impl Conversation {
    pub fn switch_streaming(&mut self, argument: &str) -> Result<Response> {
        self.state.is_streaming = switch(argument, self.state.is_streaming)?;
        Ok(announce("Streaming", self.state.is_streaming))
    }

    pub fn switch_thinking(&mut self, argument: &str) -> Result<Response> {
        let on = switch(argument, self.state.client.think() == Some(true))?;
        self.state.client.set_think(on)?;
        Ok(announce("Thinking", on))
    }
}

/// Returns the new value of a setting whose value is `now`. An empty argument reverses it.
fn switch(argument: &str, now: bool) -> Result<bool> {
    match argument {
        "on" => Ok(true),
        "off" => Ok(false),
        "" => Ok(!now),
        _ => bail!("say on or off, not `{argument}`"),
    }
}

fn announce(what: &str, on: bool) -> Response {
    Response::text(format!("{what} is {}.", if on { "on" } else { "off" }))
}
