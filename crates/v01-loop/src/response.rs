//! What a line from the user leaves to be shown. A frontend decides how it looks.

use crate::ending::Ending;

/// The rows are shown first, and then the text. Either may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// A table of names, and what to say of each.
    pub rows: Vec<(String, String)>,
    pub text: String,
    pub ending: Ending,
    /// Whether the user has asked to leave.
    pub leaves: bool,
}

impl Response {
    pub fn text(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn table<A: ToString, B: ToString>(rows: impl IntoIterator<Item = (A, B)>) -> Self {
        let mut response = Self::default();
        for (name, text) in rows {
            response.rows.push((name.to_string(), text.to_string()));
        }
        response
    }

    /// For a turn, which has shown its own events as it went.
    pub fn ended(ending: Ending) -> Self {
        Self {
            ending,
            ..Self::default()
        }
    }

    pub fn leave() -> Self {
        Self {
            leaves: true,
            ..Self::default()
        }
    }
}
