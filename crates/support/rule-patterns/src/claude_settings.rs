//! Finds and reads the rules with which Claude Code's settings files restrict it. What they allow is
//! not read, since a repository could then grant itself rights.

use anyhow::{Context, Result, anyhow};
use secrets::open::read_small;
use serde::Deserialize;
use std::path::{Path, PathBuf};

const MAX_FILE_BYTES: usize = 1024 * 1024;
const MAX_RULES: usize = 1000;

/// An administrator's file.
const MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode\managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// The rules of one file, as they are written there.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Restrictions {
    pub ask: Vec<String>,
    pub deny: Vec<String>,
}

#[derive(Deserialize)]
struct Settings {
    permissions: Option<Restrictions>,
}

/// The files that hold in every folder. They need not exist.
pub fn users_files(user_home: &Path) -> Vec<PathBuf> {
    let moved = std::env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
    let folder = moved.unwrap_or(user_home.join(".claude"));
    vec![MANAGED.into(), folder.join("settings.json")]
}

/// The files of the project in `folder`. They need not exist.
pub fn projects_files(folder: &Path) -> [PathBuf; 2] {
    ["settings.json", "settings.local.json"].map(|name| folder.join(".claude").join(name))
}

pub fn read(file: &Path) -> Result<Restrictions> {
    if !file.exists() {
        return Ok(Restrictions::default());
    }
    let cure = || {
        format!(
            "cannot read the rules in {}. Mend the file, or move it away",
            file.display()
        )
    };
    parse(file).with_context(cure)
}

fn parse(file: &Path) -> Result<Restrictions> {
    let text = text::decode(&read_small(file, MAX_FILE_BYTES)?);
    let settings: Option<Settings> = jsonc_parser::parse_to_serde_value(&text, &Default::default())
        .map_err(|error| anyhow!("{}", text::one_line(&error.to_string(), 200)))?;
    let rules = settings.and_then(|it| it.permissions).unwrap_or_default();
    anyhow::ensure!(
        rules.ask.len() + rules.deny.len() <= MAX_RULES,
        "it has over {MAX_RULES} rules"
    );
    Ok(rules)
}
