//! Keeps what a piece of work changes in a workspace, so that it can be shown, taken back and
//! brought back again. The files are scanned before the work and after it, and each content is
//! stored once, by its hash.
//!
//! * `journal`, `scope` and `checkpoint`: what a caller sees.
//! * `turn` and `limits`: what work is recorded under, and how much.
//! * `entry`: what is known of one path.
//! * `folders`, `scan` and `list`: reaching a folder, reading one path, and listing them all.
//! * `record`, `work` and `credit`: the scans around a piece of work, and whose doing each change is.
//! * `company`: the same, when a background command runs too.
//! * `last_scan`: what a scan is compared with.
//! * `heartbeat` and `locks`: knowing when work was cut off, and taking turns with other agents.
//! * `history`, `restore` and `put`: which turn is next, what becomes of each path, and doing that.
//! * `overwritten`: the versions of a file that came and went within one turn.
//! * `show`: a change as people read it.
//! * `tables` and `tidy`: the database, and keeping it small.

mod checkpoint;
mod company;
mod credit;
mod entry;
mod folders;
mod heartbeat;
mod history;
mod journal;
mod last_scan;
mod limits;
mod list;
mod locks;
mod overwritten;
mod put;
mod record;
mod restore;
mod scan;
mod scope;
mod show;
mod tables;
#[cfg(test)]
mod tests;
mod tidy;
mod turn;
mod work;

pub use checkpoint::{Checkpoint, Direction, Fate};
pub use journal::{Journal, Recording};
pub use scope::Scope;
pub use turn::OpenTurn;
