//! Chat platforms as plain clients. They know nothing of agents: messages come in, and replies go out.
//!
//! * `message`: what comes in and goes out, in no platform's own terms.
//! * `file`, `reply`: the files that go with a message, and a reply that is more than a text.
//! * `quotation`: the words in a message that are someone else's.
//! * `settings`: `channels.toml`, and the secrets that it names. `clients` makes what they describe.
//! * `router`: [`Channels`], which joins all of the following.
//! * `platform`: what a platform has to do. `telegram` is the shortest, so read that one first;
//!   `matrix` and `feishu` are the others.
//! * `browser`: a chat page of our own, for people with no account anywhere.
//! * `outbox`: replies wait on disk until their platform has taken them.
//! * `webhook`: groups that can only be posted to.
//! * `destination`: a webhook or a chat that the settings name, for posting to.
//! * `http`, `multipart`, `random`, `split`: plumbing.

mod browser;
mod clients;
mod destination;
mod feishu;
mod file;
mod http;
mod matrix;
mod message;
mod multipart;
mod outbox;
mod platform;
mod quotation;
mod random;
mod reply;
mod router;
mod settings;
mod split;
mod telegram;
#[cfg(test)]
mod tests;
mod webhook;

pub use browser::{JobAction, JobStatus, PageRequest};
pub use destination::Destination;
pub use file::{Attachment, File, MAX_FILE_MB, MAX_FILES, Source};
pub use message::{Activity, Chat, Incoming, PlanStep, Question};
pub use quotation::{Author, Quotation};
pub use reply::{Reply, Style};
pub use router::Channels;
pub use settings::Settings;
