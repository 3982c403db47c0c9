//! What is the same at every stage and only makes it sturdy. No lesson lives here: you can
//! follow the whole course without opening this crate.
//!
//! * [`llm`]: messages, provider settings, the HTTP client, JSON extraction, traces.
//! * [`host`]: files, the shell and the rest of the machine. It knows nothing of models.
//! * [`term`]: the screen and the keyboard. It knows nothing of agents.
//! * [`run`]: the shared flags, and the live run, replay or demo that they ask for.
//! * `mcp`: connections to other people's tool servers. Only with the feature of that name.
//! * [`network`], [`json`]: connections to a server, and limits on what it sends.
//! * [`secret`]: keys and tokens, hidden wherever they turn up.

pub mod host;
pub mod json;
pub mod llm;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod network;
pub mod run;
pub mod secret;
pub mod term;
pub mod text;

mod ending;

#[cfg(test)]
mod testing {
    use proptest::test_runner::{Config, RngSeed};

    /// The same cases on every run, so that a failure can be repeated.
    pub fn seeded() -> Config {
        Config {
            cases: 512,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        }
    }
}
