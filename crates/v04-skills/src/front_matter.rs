//! Reads a Markdown file that begins with *front matter*, which is YAML between two `---` lines.

use anyhow::{Context, Result, anyhow, ensure};
use regex::regex;
use serde_json::{Map, Value};
use std::path::Path;
use text::one_line;

const MAX_FILE_BYTES: usize = 256 * 1024;

/// The fields of a file's front matter. There are none if the file has no front matter.
pub struct FrontMatter {
    pub fields: Map<String, Value>,
}

impl FrontMatter {
    /// Returns the field `key` as text, or `None` if the field is missing or blank.
    pub fn text(&self, key: &str) -> Option<String> {
        match self.fields.get(key)? {
            Value::Null => None,
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    /// Returns the field `name`, or else `default`. Spaces, double quotes and angle brackets become
    /// hyphens, so that the name is one word that can stand in a command or in a prompt's tag.
    pub fn name(&self, default: &str) -> String {
        let name = self.text("name").unwrap_or(default.into());
        one_line(&name, 128).replace([' ', '"', '<', '>'], "-")
    }
}

/// Reads the text of a Markdown file. A symbolic link must lead to a Markdown file too.
pub fn read(path: &Path) -> Result<String> {
    // Without this check, a link in a cloned project could send any of your files to the provider.
    let real = if path.is_symlink() {
        &path.canonicalize()?
    } else {
        path
    };
    let is_markdown = real
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("md"));
    ensure!(is_markdown, "it is a link to something other than Markdown");
    workspace_files::read_text(path, MAX_FILE_BYTES)
}

/// Splits `text` into its front matter and the body that follows it.
pub fn split(text: &str) -> Result<(FrontMatter, &str)> {
    let text = text.trim();
    let is_rule = |line: &str| line.trim_end() == "---";
    // `split_inclusive` keeps each line's newline, so the lengths add up to a position in `text`.
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_rule(line)) else {
        return Ok((FrontMatter { fields: Map::new() }, text));
    };
    let front: String = lines.take_while(|line| !is_rule(line)).collect();
    let body = text[opening.len() + front.len()..].strip_prefix("---");
    let body = body.context("its front matter never ends. Add a line with ---")?;
    // If the repaired text is not valid either, report the error in the text as it was written.
    let fields = yaml(&front).or_else(|error| yaml(&repair(&front)).map_err(|_| error))?;
    Ok((FrontMatter { fields }, body.trim()))
}

/// Parses YAML into fields. If a key appears twice, its last value is used.
fn yaml(text: &str) -> Result<Map<String, Value>> {
    let options =
        serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    // Empty front matter is parsed as `None`.
    let fields: Option<_> =
        serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            anyhow!(
                "its front matter is not YAML: {}",
                one_line(&error.to_string(), 160)
            )
        })?;
    Ok(fields.unwrap_or_default())
}

/// Puts quotes around the value of each entry that is not valid YAML by itself.
///
/// People write `description: Use when: …`. YAML forbids the second colon, but other agents accept
/// it, so we do too.
fn repair(front: &str) -> String {
    let lines: Vec<&str> = front.lines().collect();
    // An entry starts with a comment, or with a key and a colon. `：` is the colon of Chinese text.
    let starts_an_entry = |line: &str| regex!("^(#|[A-Za-z][A-Za-z0-9_-]* *[:：])").is_match(line);
    // Any other line continues the entry above it.
    let entries = lines.chunk_by(|_, next| !starts_an_entry(next));
    let repaired =
        entries
            .map(|lines| lines.join("\n"))
            .map(|entry| match entry.split_once([':', '：']) {
                // A `Value` prints a string with JSON's quotes and escapes, which YAML also accepts.
                Some((key, value)) if yaml(&entry).is_err() => {
                    format!("{key}: {}", Value::from(value))
                }
                _ => entry,
            });
    repaired.collect::<Vec<_>>().join("\n")
}
