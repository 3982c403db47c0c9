//! The read-eval-print loop's two ends: what the user gives, and what they see.
//!
//! * `input`: their lines, and Ctrl-C. `editor`, `completion` and `paste` are the prompt, and
//!   `prompt_history` keeps what was typed there. [`piped`] is for input that nobody types.
//! * `commands`: which of the lines are slash commands.
//! * `user`: what can be asked of them. `person` answers at the keyboard, through [`ask`].
//! * `view`, `subagents`: how replies, calls and results look.
//! * [`exit_status`]: what the program's caller is told.

pub mod ask;
mod commands;
mod completion;
mod editor;
pub mod exit_status;
mod input;
mod paste;
mod person;
pub mod piped;
mod prompt_history;
mod subagents;
mod user;
mod view;

pub use commands::{command_in, parse_command, refuse_command};
pub use editor::Prompt;
pub use input::{Input, Lines, show_sent};
pub use person::Person;
pub use prompt_history::PromptHistory;
pub use user::{Picked, User};
pub use view::View;
