//! The smallest tool, and the one to copy when you write your own.

use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

/// Calculate exactly. Use it for any arithmetic.
#[derive(Deserialize, JsonSchema)]
pub struct Calc {
    /// e.g. (2 + 3) * 4^2
    expression: String,
}

pub async fn calc(args: Calc) -> Result<String> {
    calculator::calculate(&args.expression).await
}
