//! What the model sees is a view of what is stored.
//!
//! * `store`: the tables.
//! * `sessions`: every message is stored as it happens.
//! * `archive`: finding a session again.
//! * `notes`: facts that outlive the conversation.
//! * `tools`: how the model saves and searches.
//! * `compaction`: a shorter view, once the conversation outgrows the window.
//! * `cut`: which messages stay in that view.
//! * `commands`: how the user reaches all that.

mod archive;
mod commands;
pub mod compaction;
mod cut;
pub mod notes;
pub mod sessions;
pub mod store;
#[cfg(test)]
mod tests;
pub mod tools;
