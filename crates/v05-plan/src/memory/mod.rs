//! What the model sees is a view of what is stored.
//!
//! * `store`: the tables.
//! * `sessions`, `archive`: every message is stored as it happens, and can be found again.
//! * `notes`: facts that outlive the conversation.
//! * `compaction`, `cut`: a shorter view, once the conversation outgrows the window.
//! * `tools`, `commands`: how the model and the user reach all that.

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
