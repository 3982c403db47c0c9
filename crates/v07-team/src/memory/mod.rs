//! The agent's memory. Every message is stored, but the model sees only a *view*, which may be
//! shorter than the stored conversation.
//!
//! * `compaction`: a shorter view, once the conversation outgrows the window.
//! * `old_results`: what is dropped first.
//! * `cut`, `users_words`: what stays when the rest has to be summarised.
//! * `recall`: which files the model can still see.
//! * `notes`: which saved facts go with a message.
//! * `tools`: how the model saves and searches.

pub mod compaction;
mod cut;
pub mod notes;
mod old_results;
pub mod recall;
#[cfg(test)]
mod tests;
pub mod tools;
mod users_words;
