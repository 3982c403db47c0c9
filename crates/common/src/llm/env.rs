//! The places that settings come from. Each stays apart from the others, because which key may go
//! to which URL depends on where both were written.

use anyhow::{Context, Result, ensure};
use std::collections::HashMap;
use std::path::Path;

const MAX_FILE_BYTES: u64 = 1024 * 1024;

/// What other tutorials call our settings. Too vague to trust in the real environment.
const FILE_ALIASES: [(&str, &str); 3] = [
    ("API_KEY", "AGENT_API_KEY"),
    ("API_BASE_URL", "AGENT_BASE_URL"),
    ("MODEL_NAME", "AGENT_MODEL"),
];

#[derive(Default)]
pub struct Source {
    /// For the banner and for errors.
    pub name: String,
    /// A folder's `.env` may have come with someone else's repository.
    pub untrusted: bool,
    /// By our name for the setting: the name as written, and the value.
    values: HashMap<String, (String, String)>,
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
        let Some(file) = path.metadata().ok().filter(|file| file.is_file()) else {
            return Ok(Self::default());
        };
        ensure!(file.len() <= MAX_FILE_BYTES, "{name} is over 1 MiB; keep only settings in it");
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {name}"))?;
        Ok(Self::parse(name, &crate::text::decode(&bytes)))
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
    let (name, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    let quotes = [('"', '"'), ('\'', '\''), ('“', '”')];
    let quoted = quotes.iter().find_map(|(open, close)| {
        value.trim().strip_prefix(*open)?.split_once(*close).map(|(inside, _)| inside)
    });
    let bare = || value.split(" #").flat_map(|part| part.split("\t#")).next().unwrap_or(value);
    Some((name.trim().to_owned(), quoted.unwrap_or_else(bare).to_owned()))
}
