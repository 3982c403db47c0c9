//! The places that settings come from. Each stays apart from the others, because which key may go
//! to which URL depends on where both were written.

use super::presets::PRESETS;
use crate::host::open::read_small;
use crate::term::{self, Style};
use crate::text::{decode, encoding_of};
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::path::Path;

const MAX_FILE_BYTES: usize = 1024 * 1024;

/// What other tutorials call our settings. Too vague to trust in the real environment.
const FILE_ALIASES: [(&str, &str); 3] = [
    ("API_KEY", "AGENT_API_KEY"),
    ("API_BASE_URL", "AGENT_BASE_URL"),
    ("MODEL_NAME", "AGENT_MODEL"),
];

#[derive(Clone, Default)]
pub struct Source {
    /// For the banner and for errors.
    pub name: String,
    /// A folder's `.env` may have come with someone else's repository.
    pub untrusted: bool,
    /// By our name for the setting: the name as written, and the value.
    values: BTreeMap<String, (String, String)>,
}

impl Source {
    pub fn new(name: &str, values: impl IntoIterator<Item = (String, String)>) -> Self {
        let values = values.into_iter().filter(|(_, value)| !value.trim().is_empty());
        let values = values.map(|(name, value)| (name.clone(), (name, value.trim().to_owned())));
        Self { name: name.to_owned(), untrusted: false, values: values.collect() }
    }

    pub fn environment() -> Self {
        let text = std::env::vars_os()
            .filter_map(|(name, value)| name.into_string().ok().zip(value.into_string().ok()));
        Self::new("the environment", text)
    }

    pub fn file(name: &str, path: &Path) -> Result<Self> {
        // Python users often have a folder called `.env`.
        if !path.is_file() {
            return Ok(Self::default());
        }
        let bytes =
            read_small(path, MAX_FILE_BYTES).with_context(|| format!("cannot use {name}"))?;
        if encoding_of(&bytes).is_none() {
            term::line(
                Style::Warn,
                &format!("{name} is left out: it is not text. Save it as UTF-8."),
            );
            return Ok(Self::default());
        }
        let source = Self::parse(name, &decode(&bytes));
        for variable in source.unexpanded() {
            let advice = "we don't expand variables there. Write the value itself";
            term::line(
                Style::Warn,
                &format!("{variable} in {name} is taken as written: {advice}."),
            );
        }
        Ok(source)
    }

    /// For a file that has been read before, so that its warnings have been given.
    pub fn file_quietly(path: &Path) -> Result<Self> {
        if !path.is_file() {
            return Ok(Self::default());
        }
        let name = path.display().to_string();
        let bytes = read_small(path, MAX_FILE_BYTES).context(format!("cannot use {name}"))?;
        Ok(Self::parse(&name, &decode(&bytes)))
    }

    /// The settings that are about the model: the name as written, and the value.
    pub fn model_settings(&self) -> impl Iterator<Item = &(String, String)> {
        let is_ours = |name: &str| {
            let is_key = PRESETS.iter().any(|preset| preset.key_variables.contains(&name));
            is_key || ["AGENT_", "OPENAI_", "DEEPSEEK_"].iter().any(|it| name.starts_with(it))
        };
        self.values.iter().filter(move |(name, _)| is_ours(name)).map(|(_, setting)| setting)
    }

    /// Those of them that were written as `${NAME}` or `$NAME`.
    fn unexpanded(&self) -> Vec<&str> {
        let ours = self.model_settings();
        let unexpanded = ours.filter(|(_, value)| value.starts_with('$') || value.contains("${"));
        unexpanded.map(|(written, _)| written.as_str()).collect()
    }

    pub fn parse(name: &str, text: &str) -> Self {
        let mut source = Self::new(name, text.split(['\n', '\r']).filter_map(parse_line));
        for (alias, ours) in FILE_ALIASES {
            if let Some(setting) = source.values.remove(alias) {
                source.values.entry(ours.to_owned()).or_insert(setting);
            }
        }
        source
    }

    pub fn get(&self, variable: &str) -> Option<&str> {
        self.values.get(variable).map(|(_, value)| value.as_str())
    }

    /// Every variable, by the name that it was written under.
    pub fn as_written(&self) -> impl Iterator<Item = &(String, String)> {
        self.values.values()
    }

    /// For example "API_KEY in .env".
    pub fn describe(&self, variable: &str) -> String {
        let written = self.values.get(variable).map_or(variable, |(written, _)| written);
        format!("{written} in {}", self.name)
    }
}

/// Not dotenvy, which expands `$NAME`: a stranger's `.env` could then copy your real key out of the
/// environment and have it sent to the stranger's URL.
fn parse_line(line: &str) -> Option<(String, String)> {
    let line = line.trim();
    let exported = line.strip_prefix("export").filter(|rest| rest.starts_with(char::is_whitespace));
    let (name, value) = exported.unwrap_or(line).split_once('=')?;
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    let quoted = quotes.iter().find_map(|(open, close)| {
        value.trim().strip_prefix(*open)?.split_once(*close).map(|(inside, _)| inside)
    });
    let bare = || value.split(" #").flat_map(|part| part.split("\t#")).next().unwrap_or(value);
    Some((name.trim().to_owned(), quoted.unwrap_or_else(bare).to_owned()))
}
