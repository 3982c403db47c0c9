//! The agent's memory. Every message is stored, but the model sees only a *view*, which may be
//! shorter than the stored conversation.
//!
//! * `compaction`: a shorter view, once the conversation outgrows the window.
//! * `cut`: which messages stay in that view.
//! * `recall`: which files the model can still see.
//! * `notes`: which saved facts go with a message.
//! * `tools`: how the model saves and searches.

pub mod compaction;
mod cut;
pub mod notes;
pub mod recall;
#[cfg(test)]
mod tests;
pub mod tools;
