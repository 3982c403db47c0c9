//! `--strict`. The JSON protocol asks for a form of reply, and this has the server enforce it.

use serde_json::{Value, json};

pub const FIELD: &str = "response_format";

/// How servers speak of that field when they refuse it.
const NAMES: [&str; 6] = [
    FIELD,
    "response format",
    "schema",
    "json_object",
    "json mode",
    "grammar",
];

/// What we ask the server to hold a reply to.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Hold {
    #[default]
    Schema,
    /// Any JSON object, which is all that some servers offer.
    Object,
}

impl Hold {
    pub fn response_format(self, schema: impl FnOnce() -> Value) -> Value {
        match self {
            Self::Schema => {
                let schema = schema();
                json!({"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}})
            }
            Self::Object => json!({"type": "json_object"}),
        }
    }
}

/// `error` is in lower case.
pub fn is_blamed(error: &str) -> bool {
    NAMES.iter().any(|name| error.contains(name))
}
