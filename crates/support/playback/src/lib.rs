//! Runs with no model: a stage's demo, or the replay of a trace. The agent can't tell. It gets a
//! client whose transport reads the replies from a script, and a user who types the script's lines.
//!
//! * `script`, `subagent_script`: what was written down in advance. `demo_file` reads a demo's.
//! * `transport`: the model's side.
//! * `demo`, `replay`: the user's side.

mod demo;
mod demo_file;
mod replay;
mod script;
mod subagent_script;
mod transport;

pub use demo::{Demo, how_to_connect};
pub use demo_file::unpack;
pub use replay::Replay;
pub use script::{Cue, Script};
pub use transport::client;
