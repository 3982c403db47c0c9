//! What a line from the user leaves to be shown, in no frontend's own terms.

/// Its parts are shown in this order, and any of them may be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Response {
    /// Names, and what to say of each.
    pub rows: Vec<(String, String)>,
    pub text: String,
    /// How it went, as a program's exit status.
    pub status: u8,
    /// Whether the user has asked to leave.
    pub leaves: bool,
}

impl Response {
    pub fn text(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn table<A: ToString, B: ToString>(rows: impl IntoIterator<Item = (A, B)>) -> Self {
        let rows = rows.into_iter().map(|(name, text)| (name.to_string(), text.to_string()));
        Self { rows: rows.collect(), ..Self::default() }
    }

    /// For work that has shown itself as it went.
    pub fn status(status: u8) -> Self {
        Self { status, ..Self::default() }
    }

    pub fn leave() -> Self {
        Self { leaves: true, ..Self::default() }
    }

    pub fn with_text(self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..self }
    }
}
