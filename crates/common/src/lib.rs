//! Talking to a model, on any server that has `/chat/completions`, `/messages` or `/responses`.
//!
//! A [`Request`] holds [`Message`]s and [`ToolSpec`]s, and a [`Client`] turns it into a [`Reply`].
//!
//! * `message`, `part`, `picture`, `exchange`, `outcome`, `schema`: those types.
//! * `stored`: a message as a database holds it. `coerce`: mending a call's arguments.
//! * `config`, [`presets`]: the server, and what we know of each provider.
//! * `models`, `local`: a model's window and prices, from our table or from a local server.
//! * `client`: one exchange, from end to end. `seams` is where other code can take a hand in it.
//! * `payload`, `wire`, `sent_pictures`: the body of a request, its messages, and their pictures.
//! * `switches`, `effort`, `strict`, `cache`, `stale`: what in it depends on the provider.
//! * `api`, `translation`: the three protocols, and how two are turned into the first.
//! * `http`, `retry`, `body`, `error`: sending it, and what can go wrong.
//! * `reply`, `finish`, `think`, `text_calls`, `extract`: reading what servers really send.
//! * `tokens`, `transcript`: a history's size, and its text for a person.

mod api;
mod body;
mod cache;
mod client;
mod coerce;
mod config;
mod effort;
mod error;
mod exchange;
mod extract;
mod finish;
mod http;
mod local;
mod message;
mod models;
mod outcome;
mod part;
mod payload;
mod picture;
pub mod presets;
mod reply;
mod retry;
mod schema;
mod seams;
mod sent_pictures;
mod stale;
mod stored;
mod strict;
mod switches;
#[cfg(test)]
mod tests;
mod text_calls;
mod think;
mod tokens;
mod transcript;
mod translation;
mod wire;

pub use api::Api;
pub use body::{Body, MAX_REPLY_BYTES};
pub use client::Client;
pub use config::{Config, Protocol};
pub use effort::{Switch, Think};
pub use error::{Error, explain as explain_json_error};
pub use exchange::{Reply, Request, Usage};
pub use extract::extract_object;
pub use local::list_models;
pub use message::{Message, Role, ToolCall};
pub use models::Model;
pub use outcome::{Outcome, Output};
pub use part::{Kind, LABEL, Part};
pub use payload::Payload;
pub use picture::Picture;
pub use reply::{MAX_CALLS, with_plain_content};
pub use schema::{Arguments, ToolSpec};
pub use seams::{Failure, ModelInUse, Observer, Translator, Transport};
pub use strict::FIELD as STRICT_FIELD;
pub use think::ThinkTags;
pub use transcript::transcript;
