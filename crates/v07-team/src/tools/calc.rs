//! The smallest tool, and the one to copy when you write a tool that only reads.

use crate::tool::ToolContext;
use anyhow::Result;
use schemars::JsonSchema;
use serde::Deserialize;

// `JsonSchema` describes this struct to the model, and `Deserialize` reads a call's JSON into it.
/// Calculate exactly. Use it for any arithmetic.
#[derive(Deserialize, JsonSchema)]
pub struct Calc {
    /// e.g. (2 + 3) * 4^2
    expression: String,
}

/// The model gets the text, or else the error. This tool needs nothing from its context.
pub async fn calc(args: Calc, _context: ToolContext) -> Result<String> {
    calculator::calculate(&args.expression).await
}
