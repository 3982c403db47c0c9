//! A server is someone else's program. It gets the variables that its settings give it, and of ours
//! only those that any program needs.

use crate::host::variables::is_secret;
use crate::llm::env::Source;
use crate::secret;
use anyhow::{Result, ensure};
use regex::regex;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;

/// Stands for the running agent's own program, wherever that is.
const PROGRAM: &str = "AGENT_PROGRAM";

pub struct Variables {
    /// Our own keys are `None`.
    pub(super) values: BTreeMap<String, Option<String>>,
}

impl Variables {
    /// Not the workspace's `.env`: it may have come with someone else's repository.
    pub fn read(home: &Path) -> Result<Self> {
        let mut values = BTreeMap::new();
        for source in [Source::file_quietly(&home.join(".env"))?, Source::environment()] {
            for (name, value) in source.as_written() {
                let is_ours = name == "AGENT_API_KEY" || secret::redact(value) != *value;
                values.insert(name.to_owned(), (!is_ours).then(|| value.to_owned()));
            }
        }
        if let Ok(program) = std::env::current_exe() {
            values.insert(PROGRAM.into(), Some(program.to_string_lossy().into()));
        }
        Ok(Self { values })
    }

    /// `text` with each `${NAME}` and `${NAME:-default}` filled in.
    pub fn fill(&self, text: &str, warn: &dyn Fn(&str)) -> Result<String> {
        let (mut filled, mut done) = (String::new(), 0);
        for found in regex!(r"\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}").captures_iter(text) {
            let (whole, name) = (found.get_match(), &found[1]);
            let value = self.values.get(name);
            ensure!(
                value != Some(&None),
                "{name} holds one of this agent's own keys, which no server gets. Give the server \
                 a key of its own, in another variable"
            );
            let value = value.and_then(Option::as_deref).inspect(|it| hide_if_secret(name, it));
            let value = value.or(found.get(2).map(|default| default.as_str()));
            if value.is_none() {
                let cure = "Put it in the environment, or in AGENT_HOME's .env";
                warn(&format!("{name} is not set, so it stays as written. {cure}."));
            }
            filled += &text[done..whole.start()];
            filled += value.unwrap_or(whole.as_str());
            done = whole.end();
        }
        Ok(filled + &text[done..])
    }
}

/// A server may repeat its token in an error, and the model must not get it.
pub fn hide_if_secret(name: &str, value: &str) {
    if is_secret(&name.replace('-', "_"), value) && !value.contains("${") {
        secret::register(value);
    }
}

/// What a program needs to find its files, its language, and the network or a package mirror.
pub fn inherited() -> impl Iterator<Item = (OsString, OsString)> {
    let needed = regex!(
        r"(?ix) ^( PATH | HOME | USER | LOGNAME | SHELL | LANG | LC_\w+ | TZ | TMPDIR | XDG_\w+
        | DISPLAY | WAYLAND_DISPLAY | (HTTPS?|ALL|NO)_PROXY | SSL_CERT_(FILE|DIR)
        | NODE_EXTRA_CA_CERTS | NPM_CONFIG_REGISTRY | (PIP|UV)_INDEX_URL | UV_DEFAULT_INDEX
        | PATHEXT | COMSPEC | SYSTEM(ROOT|DRIVE) | WINDIR | TE?MP | USER(NAME|PROFILE)
        | HOME(DRIVE|PATH) | (LOCAL)?APPDATA | PROGRAM(FILES|DATA) | PROCESSOR_ARCHITECTURE )$"
    );
    std::env::vars_os().filter(|(name, value)| {
        let name = name.to_string_lossy();
        needed.is_match(&name) && !is_secret(&name, &value.to_string_lossy())
    })
}
