//! A reply that may be more than a text. The page draws each of its parts, and the other platforms get
//! one plain text, and then the files.

use crate::File;
use serde::Serialize;
use text::fenced;

/// The parts are shown in this order. Any of them may be empty.
#[derive(Clone, Debug, Default)]
pub struct Reply {
    /// The diff of each file.
    pub diffs: Vec<String>,
    /// A table of names, and what to say of each.
    pub rows: Vec<(String, String)>,
    pub text: String,
    pub style: Style,
    pub files: Vec<File>,
}

/// How a reply's text is to be drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    /// The program wrote it, so a `*` or a `_` in it is only that.
    #[default]
    Plain,
    /// A model wrote it.
    Markdown,
    Error,
}

impl Reply {
    pub fn new(style: Style, text: &str) -> Self {
        Self {
            text: text.into(),
            style,
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.text.trim().is_empty()
            && self.diffs.is_empty()
            && self.rows.is_empty()
            && self.files.is_empty()
    }

    /// A copy in which `change` has been applied to each text.
    pub fn map_texts(&self, change: impl Fn(&str) -> String) -> Self {
        Self {
            diffs: self.diffs.iter().map(|diff| change(diff)).collect(),
            rows: self
                .rows
                .iter()
                .map(|(name, about)| (change(name), change(about)))
                .collect(),
            text: change(&self.text),
            style: self.style,
            files: self.files.clone(),
        }
    }

    /// All but the files.
    pub fn as_text(&self) -> String {
        let mut text: String = self.diffs.iter().map(|diff| fenced(diff)).collect();
        for (name, about) in &self.rows {
            text += &format!("{name}  {about}\n");
        }
        (text + &self.text).trim_end().to_owned()
    }
}
