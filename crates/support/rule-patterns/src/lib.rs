//! What permission rules need in order to speak of shell commands. It decides nothing.
//!
//! * `script`: a command line, taken apart into its simple commands.
//! * `command`: one of those, and the other ways in which it can be read.
//! * `pattern`: a pattern such as `cargo test *`, and what it matches.
//! * `suggestion`: the pattern to offer for a command.
//! * [`claude_settings`]: the rules in Claude Code's settings files.

pub mod claude_settings;
mod command;
mod pattern;
mod script;
mod suggestion;
#[cfg(test)]
mod tests;

pub use command::SimpleCommand;
pub use pattern::{CommandPattern, Finding};
pub use script::Script;
pub use suggestion::{exact_pattern, general_pattern};
