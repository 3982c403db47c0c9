//! Tests an agent from the outside: its real binary, a real socket, a real terminal.
//!
//! * [`Provider`] is a fake model server that refuses whatever real ones refuse.
//! * [`Step`]s script its replies.
//! * [`Scene`] gives a binary a scratch folder, a cleared environment and that provider.
//! * [`Terminal`] runs it in a pseudo-terminal.
//! * [`Tab`] opens a page in Chromium.
//! * [`network`] has a proxy, and a server with a certificate of its own.
//! * [`chats`] has a fake of each chat platform.
//! * [`mcp`] has a fake MCP server.

pub mod chats;
pub mod mcp;
pub mod network;
mod pictures;
mod provider;
mod scene;
mod server;
mod signals;
mod step;
mod tab;
mod terminal;

pub use provider::Provider;
pub use provider_rules::{Sent, as_events, check_request, check_tools};
pub use scene::{Outcome, Running, Scene, Stage, send_signal, steady, wait_until};
pub use server::{FormPart, HttpRequest, Response, Server};
pub use step::{Release, Step, call, calls, say};
pub use tab::Tab;
pub use terminal::Terminal;

#[track_caller]
pub fn has(text: &str, part: &str) {
    assert!(
        text.contains(part),
        "expected {part:?} in:\n{}",
        &text[..text.floor_char_boundary(4000)]
    );
}

#[track_caller]
pub fn lacks(text: &str, part: &str) {
    assert!(
        !text.contains(part),
        "expected no {part:?} in:\n{}",
        &text[..text.floor_char_boundary(4000)]
    );
}

/// For a property test: the same cases on every run, so that a failure can be repeated.
pub fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 512,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

/// One of the documents and pictures that `scripts/make_office_files.py` has had other programs write.
pub fn office_file(name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/office");
    std::fs::read(format!("{folder}/{name}")).expect(name)
}
