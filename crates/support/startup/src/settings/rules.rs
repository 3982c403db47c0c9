//! Which of the saved flags apply to a run.

use super::command_line::{CommandLine, find, is_given};
use super::file::SettingsFile;
use super::permissions::SavedRules;
use super::saved_flag::{self, SavedFlag, texts, words_of};
use crate::target::names_a_server;
use crate::{ProviderArgs, folder_settings, provider};
use anyhow::Result;
use clap::error::ErrorKind;
use clap::{ArgMatches, Command};
use common::Protocol;
use common::presets::{CUSTOM, same_origin};
use secrets::dotenv::Source;
use std::ffi::OsString;

/// Flags that suit one provider, and may be wrong for the next.
pub const PROVIDERS_OWN: [&str; 7] = [
    "api",
    "extra-body",
    "protocol",
    "strict",
    "hints",
    "think",
    "context-window",
];

/// The demo and a replay are the same for everyone. `--setup` reads the file by itself.
pub fn reads_the_file(command: &Command, typed: &ArgMatches) -> bool {
    let mut exclusive = command.get_arguments().filter(|arg| arg.is_exclusive_set());
    !["demo", "replay", "setup"]
        .iter()
        .any(|id| is_given(typed, id))
        && !exclusive.any(|arg| is_given(typed, arg.get_id().as_str()))
}

/// What a run takes from the file.
#[derive(Default)]
pub struct Saved {
    pub permissions: SavedRules,
    pub flags: Vec<SavedFlag>,
    /// The places that name the model. We had to choose among them, to know whose flags apply.
    pub sources: Option<Vec<Source>>,
    pub warning: Option<String>,
    /// The names in `tools` and `allow`, each with its place in the file.
    pub tool_names: Vec<(String, String)>,
}

pub fn choose(file: &SettingsFile, line: &CommandLine, typed: &ArgMatches) -> Result<Saved> {
    let mut flags = saved_flag::read_all(file, line)?;
    let mut permissions = SavedRules::read(file)?;
    let value_of = |id| typed.get_one::<String>(id).cloned();
    let typed_model = ProviderArgs {
        provider: value_of("provider"),
        base_url: value_of("base_url"),
        model: value_of("model"),
        ..ProviderArgs::default()
    };
    let sources = folder_settings::choose_sources(&typed_model, &file.as_source(), &file.home)?;
    match provider::server(&typed_model, &sources) {
        Some(used) => drop_another_servers(&mut flags, &used, &sources),
        // With no model, the demo plays.
        None => (flags, permissions) = Default::default(),
    }
    let warning = withhold_rights_without_rules(&mut flags, &permissions, &line.command)
        .or_else(|| withhold_rights_without_sandbox(&mut flags, file, &line.command, typed));
    flags.retain(|flag| !is_overruled(flag, typed));
    drop_misfits(&mut flags, line);

    let mut tool_names = Vec::new();
    let lists = flags
        .iter()
        .filter(|flag| ["tools", "allow"].contains(&flag.key.as_str()));
    for entry in lists.filter_map(|flag| file.get(&flag.key)) {
        for name in texts(&entry.value, true)?.join(",").split(',') {
            tool_names.push((name.to_owned(), file.place_of(entry)));
        }
    }
    Ok(Saved {
        permissions,
        flags,
        sources: Some(sources),
        warning,
        tool_names,
    })
}

/// Drops the flags that were saved for another server than the one that is `used`.
fn drop_another_servers(flags: &mut Vec<SavedFlag>, used: &provider::Server, sources: &[Source]) {
    // The file, and the `.env` beside it.
    let Some(at_home @ [file, _]) = sources.last_chunk() else {
        return;
    };
    let saved = provider::server(&ProviderArgs::default(), at_home);
    let Some(saved) = saved.filter(|_| names_a_server(file)) else {
        return;
    };
    let is_a_stranger = *used.preset == CUSTOM && !same_origin(&saved.base_url, &used.base_url);
    if is_a_stranger || !saved.preset.is_same_provider(used.preset) {
        flags.retain(|flag| !PROVIDERS_OWN.contains(&flag.key.as_str()));
    } else if saved.base_url != used.base_url {
        flags.retain(|flag| flag.key != "api");
    }
}

/// Rules came with the sandbox. An earlier stage can't keep to them, so it must ask as usual.
/// Returns what to tell the user.
fn withhold_rights_without_rules(
    flags: &mut Vec<SavedFlag>,
    rules: &SavedRules,
    command: &Command,
) -> Option<String> {
    if !rules.restrict() || find(command, "sandbox").is_some() {
        return None;
    }
    let warning = "This stage can't keep to the deny and ask rules in settings.toml. Only v09 can.";
    Some(match take_rights(flags).as_str() {
        "" => warning.to_owned(),
        rights => format!("{warning} So the saved {rights} will not be used."),
    })
}

/// Removes the flags that grant rights, and returns their names.
fn take_rights(flags: &mut Vec<SavedFlag>) -> String {
    let rights = flags.extract_if(.., |flag| ["yes", "allow"].contains(&flag.key.as_str()));
    Vec::from_iter(rights.map(|flag| format!("`{}`", flag.key))).join(" and ")
}

/// Someone who has saved `yes` beside `sandbox` has agreed to confined commands, and to no others.
/// Returns what to tell them.
fn withhold_rights_without_sandbox(
    flags: &mut Vec<SavedFlag>,
    file: &SettingsFile,
    command: &Command,
    typed: &ArgMatches,
) -> Option<String> {
    let wants_sandbox = file
        .get("sandbox")
        .is_some_and(|entry| entry.value != false);
    let is_turned_off = is_given(typed, "sandbox") && !typed.get_flag("sandbox");
    let has_sandbox = find(command, "sandbox").is_some() && !is_turned_off;
    if !wants_sandbox || has_sandbox {
        return None;
    }
    let rights = take_rights(flags);
    let warning = format!(
        "settings.toml asks for a sandbox, and this run has none. So the saved {rights} will not be used."
    );
    (!rights.is_empty()).then_some(warning)
}

/// Whether a typed flag leaves no place for this one, although clap would take both.
fn is_overruled(flag: &SavedFlag, typed: &ArgMatches) -> bool {
    match flag.key.as_str() {
        // Other lists add up. To add to this one would offer tools that the user has just left out.
        "tools" => is_given(typed, "only"),
        "strict" => typed.get_one("protocol") == Some(&Protocol::Native),
        "protocol" => is_given(typed, "strict") && typed.get_flag("strict"),
        _ => false,
    }
}

/// Drops what can't go with this run's flags, as `plan` with `--serve`, or `port` without it.
fn drop_misfits(flags: &mut Vec<SavedFlag>, line: &CommandLine) {
    if line.parse(words_of(flags)).is_ok() {
        return;
    }
    let fails_with = |kind, words: Vec<OsString>| {
        line.parse(words.into_iter())
            .is_err_and(|error| error.kind() == kind)
    };
    flags.retain(|flag| !fails_with(ErrorKind::ArgumentConflict, flag.words.clone()));
    let switches = flags
        .iter()
        .filter(|flag| flag.is_switch)
        .flat_map(|flag| flag.words.clone());
    let switches: Vec<OsString> = switches.collect();
    flags.retain(|flag| {
        let words = [switches.clone(), flag.words.clone()].concat();
        flag.is_switch || !fails_with(ErrorKind::MissingRequiredArgument, words)
    });
}
