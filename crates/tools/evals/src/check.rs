//! What a text must and must not say.

use serde::Deserialize;
use std::collections::BTreeMap;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Check {
    contains: Vec<Text>,
    lacks: Vec<Text>,
    /// Checks on the text under a Markdown heading.
    under: BTreeMap<String, Check>,
}

/// The same for all the saved notes together, and how many there must be.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NotesCheck {
    contains: Vec<Text>,
    lacks: Vec<Text>,
    count: Option<usize>,
}

impl NotesCheck {
    pub fn apply(&self, notes: &[String]) -> Vec<String> {
        let mut faults = words("the memory", &notes.join("\n"), &self.contains, &self.lacks);
        if let Some(wanted) = self.count.filter(|wanted| *wanted != notes.len()) {
            faults.push(format!(
                "{} saved, not {wanted}",
                text::count(notes.len(), "note")
            ));
        }
        faults
    }
}

impl Check {
    /// Returns the faults of `text`, which they call `what`.
    pub fn apply(&self, what: &str, text: &str) -> Vec<String> {
        let sections = self
            .under
            .iter()
            .flat_map(|(title, check)| match section(text, title) {
                Some(text) => check.apply(&format!("{what}, under {title:?},"), &text),
                None => vec![format!("{what} has no heading {title:?}")],
            });
        words(what, text, &self.contains, &self.lacks)
            .into_iter()
            .chain(sections)
            .collect()
    }
}

fn words(what: &str, text: &str, contains: &[Text], lacks: &[Text]) -> Vec<String> {
    let found = |part: &&Text| mentions(text, &part.0);
    let missing = contains.iter().filter(|part| !found(part));
    let missing = missing.map(|part| format!("{what} lacks {:?}", part.0));
    let unwanted = lacks
        .iter()
        .filter(found)
        .map(|part| format!("{what} has {:?}", part.0));
    missing.chain(unwanted).collect()
}

/// Case, spacing and thousands separators don't matter, and 42 is not found in 1425.
fn mentions(text: &str, part: &str) -> bool {
    static SEPARATOR: std::sync::LazyLock<regex::Regex> =
        std::sync::LazyLock::new(|| regex::Regex::new(r"\b,(\d{3})").expect("a valid pattern"));
    let plain = |text: &str| {
        let text = text
            .to_lowercase()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        SEPARATOR.replace_all(&text, "$1").into_owned()
    };
    let text = plain(text);
    let part = plain(part);
    let digit = |c: char| c.is_ascii_digit();
    let joined = |left: &str, right: &str| left.ends_with(digit) && right.starts_with(digit);
    text.match_indices(&part)
        .any(|(at, _)| !joined(&text[..at], &part) && !joined(&part, &text[at + part.len()..]))
}

pub fn section(text: &str, title: &str) -> Option<String> {
    let is_heading = |line: &str| line.trim_start().starts_with('#');
    let name = |line: &str| line.trim_matches(['#', ' ', '*', ':']).to_lowercase();
    let mut lines = text.lines();
    lines.find(|line| is_heading(line) && name(line) == name(title))?;
    Some(
        lines
            .take_while(|line| !is_heading(line))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// Checked as it is parsed, so that the error has a line.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Text(pub String);

impl TryFrom<String> for Text {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.trim().is_empty() {
            Err("this must not be blank")
        } else {
            Ok(Self(text))
        }
    }
}

#[test]
fn numbers_are_matched_whole() {
    assert!(mentions("It is 1,234,567.", "1234567") && mentions("共42个", "42"));
    assert!(!mentions("1425", "42") && !mentions("port = 80800", "port = 8080"));
}
