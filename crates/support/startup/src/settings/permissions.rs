//! The table `[permissions]`. It is the one part of the file that is not a flag.

use super::file::SettingsFile;
use anyhow::{Context, Result, bail};
use serde_json::Value;

pub const KEY: &str = "permissions";
const EXAMPLE: &str = r#"allow = ["run_command(cargo test *)"]"#;

/// The rules as they are written. The stage that has rules says what they mean.
#[derive(Default)]
pub struct SavedRules {
    pub allow: Vec<String>,
    pub ask: Vec<String>,
    pub deny: Vec<String>,
    /// The file and the line, for the start of an error.
    pub place: String,
}

impl SavedRules {
    pub(super) fn read(file: &SettingsFile) -> Result<Self> {
        let Some(entry) = file.get(KEY) else {
            return Ok(Self::default());
        };
        let mut rules = Self {
            place: file.place_of(entry),
            ..Self::default()
        };
        rules
            .fill(&entry.value)
            .with_context(|| file.place_of(entry))?;
        Ok(rules)
    }

    /// Whether any rule takes a right away.
    pub(super) fn restrict(&self) -> bool {
        !self.ask.is_empty() || !self.deny.is_empty()
    }

    fn fill(&mut self, table: &Value) -> Result<()> {
        let table = table
            .as_object()
            .with_context(|| format!("write [{KEY}], and under it {EXAMPLE}"))?;
        for (key, value) in table {
            let list = match key.as_str() {
                "allow" => &mut self.allow,
                "ask" => &mut self.ask,
                "deny" => &mut self.deny,
                _ => bail!(
                    "[{KEY}] takes only allow, ask and deny. If `{}` is a flag, move it above that line",
                    text::one_line(key, 40)
                ),
            };
            let rules = serde_json::from_value(value.clone()).ok();
            *list = rules
                .with_context(|| format!("give `{key}` as a list of texts, as in {EXAMPLE}"))?;
        }
        Ok(())
    }
}
