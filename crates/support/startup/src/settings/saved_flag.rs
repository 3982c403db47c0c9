//! Turns each key of the file into the flag that it stands for, or into an error with its line.

use super::command_line::{self, CommandLine, can_be_saved, find};
use super::file::{Entry, MODEL_VARIABLES, SettingsFile};
use super::permissions;
use crate::provider;
use anyhow::{Context, Result, anyhow, bail};
use clap::error::ErrorKind;
use clap::{Arg, ArgAction, Command};
use serde_json::Value;
use std::ffi::OsString;
use std::path::Path;

/// The flags that come after v01. All the stages share the file, so an earlier one passes over these.
const LATER_STAGES: [&str; 16] = [
    "no-stream",
    "think",
    "allow-host",
    "search-url",
    "context-window",
    "skills",
    "skill",
    "plan",
    "vision",
    "port",
    "channels",
    "agents",
    "max-agents",
    "mcp",
    "sandbox",
    "sandbox-read",
];

/// A saved flag, as it would be typed.
pub struct SavedFlag {
    pub key: String,
    pub line: usize,
    pub words: Vec<OsString>,
    pub is_switch: bool,
}

/// Every key is checked, even one that this run will pass over.
pub fn read_all(file: &SettingsFile, line: &CommandLine) -> Result<Vec<SavedFlag>> {
    let mut flags = Vec::new();
    for entry in file.entries.iter().filter(|it| it.key != permissions::KEY) {
        flags.extend(as_flag(entry, file, line).with_context(|| file.place_of(entry))?);
    }
    check_values(&flags, file, line)?;
    Ok(flags)
}

pub fn words_of(flags: &[SavedFlag]) -> impl Iterator<Item = OsString> {
    flags.iter().flat_map(|flag| flag.words.clone())
}

/// `None` for a key that is no mistake, but does not become a flag.
fn as_flag(entry: &Entry, file: &SettingsFile, line: &CommandLine) -> Result<Option<SavedFlag>> {
    let key = entry.key.as_str();
    if !can_be_saved(key) {
        bail!("`{key}` makes sense only for one run. Remove it, and type --{key} when you want it");
    }
    let Some(arg) = find(&line.command, key) else {
        return match LATER_STAGES.contains(&key) {
            true => Ok(None),
            false => Err(unknown(key, &line.command)),
        };
    };
    let is_switch = command_line::is_switch(arg);
    let values = match &entry.value {
        Value::Bool(on) if is_switch => vec![on.to_string()],
        _ if is_switch => bail!("`{key}` is a switch: write {key} = true or false, with no quotes"),
        Value::Object(_) if key == "extra-body" => vec![entry.value.to_string()],
        value => texts(value, matches!(arg.get_action(), ArgAction::Append))?,
    };
    if MODEL_VARIABLES.iter().any(|(name, _)| *name == key) {
        let value = file
            .text_of(key)
            .with_context(|| format!("put the {key} in quotes"))?;
        provider::check_saved(key, value)?;
        return Ok(None);
    }
    let word = |value: &String| {
        let mut word = OsString::from(format!("--{key}="));
        match names_a_path(arg) {
            true => word.push(path_from(&file.home, value)),
            false => word.push(value),
        }
        word
    };
    let mut words: Vec<OsString> = values.iter().map(word).collect();
    if words.is_empty() && key == "tools" {
        words.push("--tools=".into()); // an empty list offers none, where no list offers all
    }
    Ok(Some(SavedFlag {
        key: key.into(),
        line: entry.line,
        words,
        is_switch,
    }))
}

pub fn texts(value: &Value, may_be_a_list: bool) -> Result<Vec<String>> {
    match value {
        Value::String(text) => Ok(vec![text.trim().to_owned()]),
        Value::Number(_) | Value::Bool(_) => Ok(vec![value.to_string()]),
        Value::Array(items) if may_be_a_list => {
            let each: Result<Vec<_>> = items.iter().map(|item| texts(item, false)).collect();
            Ok(each?.concat())
        }
        _ => bail!("give one value here: a number, or text in quotes"),
    }
}

fn names_a_path(arg: &Arg) -> bool {
    let names = arg.get_value_names().unwrap_or_default();
    names
        .iter()
        .any(|name| ["DIR", "FILE", "PATH"].contains(&name.as_str()))
}

/// A relative path starts at `home`. If it started at the current folder, `mcp = "mcp.json"` would
/// run whatever a stranger's repository lists there.
fn path_from(home: &Path, text: &str) -> std::path::PathBuf {
    let path = Path::new(text);
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(user_home)) => user_home.join(rest),
        _ => home.join(path),
    }
}

fn unknown(key: &str, command: &Command) -> anyhow::Error {
    let plain = key.to_lowercase().replace('_', "-");
    let key = text::one_line(key, 40);
    if ["key", "token", "secret", "password"]
        .iter()
        .any(|word| plain.ends_with(word))
    {
        return anyhow!(
            "this file holds no secrets. Remove `{key}`, and save the key with --setup"
        );
    }
    let flags = command
        .get_arguments()
        .filter_map(Arg::get_long)
        .chain(LATER_STAGES)
        .chain([permissions::KEY]);
    let distances = flags.filter(|it| can_be_saved(it)).map(|it| {
        (
            strsim::levenshtein(&plain[..plain.floor_char_boundary(40)], it),
            it,
        )
    });
    match distances.min().filter(|(distance, _)| *distance <= 2) {
        Some((_, flag)) => anyhow!("there is no setting `{key}`. Did you mean `{flag}`?"),
        None => anyhow!("there is no setting `{key}`. Remove it, or use a long name from --help"),
    }
}

fn check_values(flags: &[SavedFlag], file: &SettingsFile, line: &CommandLine) -> Result<()> {
    if line.parse_only(words_of(flags)).is_ok() {
        return Ok(());
    }
    for (flag, entry) in flags
        .iter()
        .filter_map(|flag| Some((flag, file.get(&flag.key)?)))
    {
        if let Err(error) = line.parse_only(flag.words.iter().cloned())
            && error.kind() != ErrorKind::MissingRequiredArgument
        {
            let whole = error.to_string();
            let problem = whole
                .trim_start_matches("error: ")
                .split("For more information")
                .next();
            bail!(
                "{}: {}",
                file.place_of(entry),
                text::one_line(problem.unwrap_or_default(), 300)
            );
        }
    }
    Ok(())
}
