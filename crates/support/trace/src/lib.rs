//! The record of a run: one JSON object a line, written as things happen. `--json` puts the same
//! record on stdout, and `--verbose` lays the requests and replies out on the screen.
//!
//! * `record`: the kinds of record.
//! * `recorder`, `writer`: making them, and writing them.
//! * `file`: reading them back.
//! * `verbose`, `events`: showing requests and replies, and a stream's events.

mod events;
mod file;
mod record;
mod recorder;
mod verbose;
mod writer;

pub use file::{Line, read, read_conversations};
pub use record::{Header, Record, Said};
pub use recorder::{Outputs, Trace};
pub use verbose::show_message;
