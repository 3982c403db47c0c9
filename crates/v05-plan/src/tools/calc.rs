//! The smallest tool, and the one to copy when you write your own.

use crate::registry::Action;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

/// Calculate exactly. Use it for any arithmetic.
#[derive(Deserialize, JsonSchema)]
pub struct Calc {
    /// e.g. (2 + 3) * 4^2
    expression: String,
}

pub fn calc(_: (), args: Calc) -> Result<Action> {
    Ok(Action::new(async move { common::host::calculate(&args.expression).await }))
}
