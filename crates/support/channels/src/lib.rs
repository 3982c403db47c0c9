//! Chat platforms as plain clients. They know nothing of agents: messages come in, and text goes out.
//!
//! * `message`: what comes in and goes out, in no platform's own terms.
//! * `quotation`: the words in a message that are someone else's.
//! * `settings`: `channels.toml`, and the secrets that it names.
//! * `router`: [`Channels`], which joins all of the following.
//! * `platform`: what a platform has to do. `telegram` is the shortest, so read that one first;
//!   `matrix` and `feishu` are the others.
//! * `browser`: a chat page of our own, for people with no account anywhere.
//! * `outbox`: replies wait on disk until their platform has taken them.
//! * `webhook`: groups that can only be posted to.
//! * `http`, `split`: plumbing.

mod browser;
mod feishu;
mod http;
mod matrix;
mod message;
mod outbox;
mod platform;
mod quotation;
mod router;
mod settings;
mod split;
mod telegram;
#[cfg(test)]
mod tests;
mod webhook;

pub use message::{Activity, Chat, Incoming, Question};
pub use quotation::{Author, Quotation};
pub use router::Channels;
pub use settings::Settings;
pub use webhook::Webhook;
