//! Signals. They leave nothing behind: no running command, and no raw terminal.
//!
//! * `interrupt`: Ctrl-C.
//! * `termination`: the signals that tell the program to end.
//! * `cleanup`: what is put right before it does.

mod cleanup;
mod interrupt;
mod termination;

pub use cleanup::{before_exit, exit};
pub use interrupt::Interrupt;
pub use termination::{ignores_hangup, listen, told_to_end};
