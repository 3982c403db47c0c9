//! A server is someone else's program. It gets the variables that its settings give it, and of ours
//! only those that any program needs.

use crate::hiding::hide_if_secret;
use anyhow::{Context, Result, ensure};
use regex::regex;
use secrets::dotenv::Source;
use secrets::variables::is_secret;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use text::redaction;

/// Stands for the running agent's own program, wherever that is.
const PROGRAM: &str = "AGENT_PROGRAM";
const WHERE_TO_SET: &str = "Put it in the environment, or in AGENT_HOME's .env";

#[derive(Default)]
pub struct Variables {
    /// What editors fill in by themselves, such as `workspaceFolder`.
    pub(crate) places: BTreeMap<&'static str, String>,
    /// Our own keys are `None`.
    pub(crate) values: BTreeMap<String, Option<String>>,
}

impl Variables {
    /// Not the workspace's `.env`: it may have come with someone else's repository.
    pub fn read(home: &Path, workspace: &Path) -> Result<Self> {
        let mut values = BTreeMap::new();
        for source in [Source::file(&home.join(".env"))?, Source::environment()] {
            for (name, value) in source.as_written() {
                values.insert(
                    name.to_owned(),
                    (!is_ours(name, value)).then(|| value.to_owned()),
                );
            }
        }
        if let Ok(program) = std::env::current_exe() {
            values.insert(PROGRAM.into(), Some(program.to_string_lossy().into()));
        }
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let mut places = BTreeMap::from([
            ("workspaceFolder", text(workspace)),
            (
                "workspaceFolderBasename",
                text(workspace.file_name().unwrap_or_default().as_ref()),
            ),
            ("pathSeparator", std::path::MAIN_SEPARATOR.into()),
            ("/", std::path::MAIN_SEPARATOR.into()),
        ]);
        places.extend(std::env::home_dir().map(|folder| ("userHome", text(&folder))));
        Ok(Self { places, values })
    }

    /// `path` with a `~` at its start replaced by the home folder.
    pub fn with_home(&self, path: &str) -> String {
        let rest = path
            .strip_prefix('~')
            .filter(|it| it.is_empty() || it.starts_with(['/', '\\']));
        match rest.zip(self.places.get("userHome")) {
            Some((rest, home)) => format!("{home}{rest}"),
            None => path.into(),
        }
    }

    /// Gemini CLI takes `$NAME` for `${NAME}`. So do we, but only as a whole value or after `Bearer`,
    /// and only if it is set, since a password may have a `$` too.
    pub fn with_braces(&self, text: &str) -> String {
        match text.split_once('$') {
            Some((start @ ("" | "Bearer "), name)) if self.values.contains_key(name) => {
                format!("{start}${{{name}}}")
            }
            _ => text.into(),
        }
    }

    /// `text` with each variable filled in: `${NAME}`, `${NAME:-default}`, the editors' `${env:NAME}`
    /// and `${input:ID}`, and opencode's `{env:NAME}`.
    pub fn fill(&self, text: &str, warn: &dyn Fn(&str)) -> Result<String> {
        if !text.contains('{') {
            return Ok(text.into());
        }
        let variable = regex!(
            r"(?x) \$?\{env:(?<env>[A-Za-z0-9_]+)\} | \$\{input:(?<input>[^}]+)\}
            | \$\{ (?<name>[A-Za-z_][A-Za-z0-9_]*|/) (?::-(?<default>[^}]*))? \}"
        );
        let mut filled = String::new();
        let mut done = 0;
        for found in variable.captures_iter(text) {
            let whole = found.get_match();
            let part = |name| found.name(name).map(|it| it.as_str());
            let missing = |name: &str, outcome: &str| {
                warn(&format!(
                    "{name} is not set, so it {outcome}. {WHERE_TO_SET}."
                ));
            };
            filled += &text[done..whole.start()];
            filled += if let Some(id) = part("input") {
                self.input(id)?
            } else if let Some(name) = part("env") {
                self.get(name)?.unwrap_or_else(|| {
                    missing(name, "is empty");
                    ""
                })
            } else {
                let name = &found["name"];
                let place = self.places.get(name).map(String::as_str);
                place
                    .or(self.get(name)?)
                    .or(part("default"))
                    .unwrap_or_else(|| {
                        missing(name, "stays as written");
                        whole.as_str()
                    })
            };
            done = whole.end();
        }
        Ok(filled + &text[done..])
    }

    fn get(&self, name: &str) -> Result<Option<&str>> {
        let value = self.values.get(name);
        ensure!(
            value != Some(&None),
            "{name} holds one of this agent's own keys, which no server gets. Give the server a key \
             of its own, in another variable"
        );
        Ok(value
            .and_then(Option::as_deref)
            .inspect(|it| hide_if_secret(name, it)))
    }

    /// VS Code would ask the user for it. The prefix keeps a file from reaching any other variable
    /// under a name that the user would not recognise.
    fn input(&self, id: &str) -> Result<&str> {
        let name = id
            .to_uppercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let name = format!("MCP_INPUT_{name}");
        let value = self.get(&name)?;
        value
            .with_context(|| format!("it needs an input, from the variable {name}. {WHERE_TO_SET}"))
    }
}

/// The variables in an `envFile`, less our own keys.
pub fn in_file(file: &Path) -> Result<Vec<(String, String)>> {
    ensure!(
        file.is_file(),
        "its `envFile`, {}, is not a file",
        file.display()
    );
    let source = Source::file(file)?;
    Ok(source
        .as_written()
        .filter(|(name, value)| !is_ours(name, value))
        .cloned()
        .collect())
}

fn is_ours(name: &str, value: &str) -> bool {
    name == "AGENT_API_KEY" || redaction::holds_the_agents_key(value)
}

/// What a program needs to find its files, its language, and the network or a package mirror.
pub fn inherited() -> impl Iterator<Item = (OsString, OsString)> {
    let needed = regex!(
        r"(?ix) ^( PATH | HOME | USER | LOGNAME | SHELL | LANG | LC_\w+ | TZ | TMPDIR | XDG_\w+
        | DISPLAY | WAYLAND_DISPLAY | (HTTPS?|ALL|NO)_PROXY | SSL_CERT_(FILE|DIR)
        | NODE_EXTRA_CA_CERTS | NPM_CONFIG_REGISTRY | (PIP|UV)_INDEX_URL | UV_DEFAULT_INDEX
        | PATHEXT | COMSPEC | SYSTEM(ROOT|DRIVE) | WINDIR | TE?MP | USER(NAME|PROFILE)
        | HOME(DRIVE|PATH) | (LOCAL)?APPDATA | PROCESSOR_ARCHITECTURE
        | PROGRAM(FILES|FILES\(X86\)|W6432|DATA) )$"
    );
    std::env::vars_os().filter(|(name, value)| {
        let name = name.to_string_lossy();
        needed.is_match(&name) && !is_secret(&name, &value.to_string_lossy())
    })
}
