//! What every connection to a server needs.
//!
//! * `client`: an HTTP client's settings, and why a connection has failed.
//! * [`json`]: limits on the JSON that a server sends.

mod client;
pub mod json;

pub use client::{builder_for, cause, certificate_cure, client_for, is_local};
