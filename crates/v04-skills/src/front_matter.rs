//! A Markdown file that begins with *front matter*: YAML between two `---` lines.

use anyhow::{Context, Result, anyhow, ensure};
use regex::regex;
use serde_json::{Map, Value};
use std::path::Path;
use text::one_line;

const MAX_FILE_BYTES: usize = 256 * 1024;

pub struct FrontMatter {
    pub fields: Map<String, Value>,
}

impl FrontMatter {
    /// `None` for a field that is missing or blank.
    pub fn text(&self, key: &str) -> Option<String> {
        match self.fields.get(key)? {
            Value::Null => None,
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    /// The field `name` or else `default`, as one word that is safe in a command or a prompt.
    pub fn name(&self, default: &str) -> String {
        let name = self.text("name").unwrap_or(default.into());
        one_line(&name, 128).replace([' ', '"', '<', '>'], "-")
    }
}

pub fn read(path: &Path) -> Result<String> {
    // Or a link in a cloned project could send any file of yours to the provider.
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

/// The front matter, and the body that follows it.
pub fn split(text: &str) -> Result<(FrontMatter, &str)> {
    let text = text.trim();
    let is_rule = |line: &str| line.trim_end() == "---";
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| is_rule(line)) else {
        return Ok((FrontMatter { fields: Map::new() }, text));
    };
    let front: String = lines.take_while(|line| !is_rule(line)).collect();
    let body = text[opening.len() + front.len()..].strip_prefix("---");
    let body = body.context("its front matter never ends. Add a line with ---")?;
    let fields = yaml(&front).or_else(|error| yaml(&repair(&front)).map_err(|_| error))?;
    Ok((FrontMatter { fields }, body.trim()))
}

fn yaml(text: &str) -> Result<Map<String, Value>> {
    let options =
        serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins };
    let fields: Option<_> =
        serde_saphyr::from_str_with_options(text, options).map_err(|error| {
            anyhow!(
                "its front matter is not YAML: {}",
                one_line(&error.to_string(), 160)
            )
        })?;
    Ok(fields.unwrap_or_default())
}

/// People write `description: Use when: …`, which YAML forbids and other agents accept. An entry
/// that can't be read by itself is quoted.
fn repair(front: &str) -> String {
    let lines: Vec<&str> = front.lines().collect();
    let starts_an_entry = |line: &str| regex!("^(#|[A-Za-z][A-Za-z0-9_-]* *[:：])").is_match(line);
    let entries = lines.chunk_by(|_, next| !starts_an_entry(next));
    let repaired =
        entries
            .map(|lines| lines.join("\n"))
            .map(|entry| match entry.split_once([':', '：']) {
                Some((key, value)) if yaml(&entry).is_err() => {
                    format!("{key}: {}", Value::from(value))
                }
                _ => entry,
            });
    repaired.collect::<Vec<_>>().join("\n")
}
