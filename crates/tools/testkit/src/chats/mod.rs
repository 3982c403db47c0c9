//! Fakes of the chat platforms. Like the provider, each refuses what the real one refuses, and fails
//! the test when it is dropped if it had to.

pub mod browser;
pub mod feishu;
pub mod matrix;
pub mod telegram;
pub mod webhook;
