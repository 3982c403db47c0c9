//! What a search has passed over. Unless the model is told, it takes "no matches" for "not there".

use crate::converter::{WHICH_STAGE_CAN, needs_a_later_stage};
use crate::form::is_document;
use std::path::Path;
use text::one_line;

/// Names are added to a note until it is this long.
const NAMES_BYTES: usize = 250;
const MAX_NAME_CHARS: usize = 120;
/// Three notes, each of which may end in a long name.
pub const MAX_NOTES_BYTES: usize = 3 * (NAMES_BYTES + 4 * MAX_NAME_CHARS + 150);

#[derive(Default)]
pub struct Skipped {
    pub secret: Vec<String>,
    pub binary: Vec<String>,
    pub unreadable: Vec<String>,
}

impl Skipped {
    /// Notes a document that could not be converted, with the first sentence of the reason.
    pub fn add_document(&mut self, name: &str, error: &anyhow::Error) {
        let error = error.to_string();
        let cause = error.split(". ").next().unwrap_or_default();
        self.unreadable.push(format!("{name} ({cause})"));
    }

    pub fn add_notes_to(mut self, mut result: String) -> String {
        // A word is far likelier to be in a document than in a picture.
        self.binary
            .sort_by_key(|name| !is_document(Path::new(name)));
        let groups = [
            ("may hold secrets", &self.secret),
            ("are not text", &self.binary),
            ("could not be read", &self.unreadable),
        ];
        for (reason, names) in groups.into_iter().filter(|(_, names)| !names.is_empty()) {
            if !result.ends_with('\n') {
                result.push('\n');
            }
            result += &format!("[Skipped, since they {reason}: {}]", list(names));
        }
        if self
            .binary
            .iter()
            .any(|name| is_document(Path::new(name)) && needs_a_later_stage(name))
        {
            result += &format!("\n[This stage can't search documents; {WHICH_STAGE_CAN}]");
        }
        result
    }
}

fn list(names: &[String]) -> String {
    let mut text = String::new();
    for (listed, name) in names.iter().enumerate() {
        if text.len() >= NAMES_BYTES {
            return format!("{text} and {} more", names.len() - listed);
        }
        text += if listed == 0 { "" } else { ", " };
        text += &one_line(name, MAX_NAME_CHARS);
    }
    text
}
