//! The `mcpServers` JSON that most MCP clients share.

use super::variables::Variables;
use crate::text::{self, one_line};
use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

const MAX_FILE_BYTES: usize = 256 * 1024;
const MAX_SERVERS: usize = 64;
/// The first start of `npx` or `uvx` downloads the server.
const START_SECONDS: u64 = 30;
const CALL_SECONDS: u64 = 120;
const FIELDS: [&str; 12] = [
    "type",
    "command",
    "args",
    "env",
    "cwd",
    "url",
    "headers",
    "disabled",
    "readOnly",
    "startSeconds",
    "callSeconds",
    "description",
];
const EXAMPLE: &str =
    r#"{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}"#;

/// One server's settings, as written. They are checked when it starts, so a mistake costs only it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub name: String,
    fields: Value,
}

/// The same, checked and with the variables filled in.
pub(super) struct Settings {
    pub address: Address,
    pub start_time: Duration,
    pub call_time: Duration,
}

pub(super) enum Address {
    Program(Program),
    Url { url: String, headers: BTreeMap<String, String> },
}

pub(super) struct Program {
    pub command: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
    pub cwd: String,
}

impl Entry {
    /// All that `file` lists, in its order.
    pub fn read_all(file: &Path) -> Result<Vec<Self>> {
        let read = || Self::parse(&text::read(file, MAX_FILE_BYTES)?);
        read().with_context(|| format!("cannot use {}", file.display()))
    }

    pub(super) fn parse(text: &str) -> Result<Vec<Self>> {
        if text.trim().is_empty() {
            return Ok(Vec::new());
        }
        let file: Value = serde_json::from_str(text).map_err(|error| {
            let cure = if text.trim_start().starts_with("```") {
                "Remove the lines with ``` that were copied with it"
            } else if text.contains(['“', '”', '，', '：', '\u{a0}', '\u{3000}']) {
                "Use plain quotation marks, commas, colons and spaces"
            } else {
                "JSON takes no comments and no comma at the end of a list, and \\ is written \\\\"
            };
            anyhow!("it is not valid JSON: {error}. {cure}")
        })?;
        let servers = file["mcpServers"].as_object();
        let servers = servers.with_context(|| format!("it needs `mcpServers`, as in {EXAMPLE}"))?;
        ensure!(servers.len() <= MAX_SERVERS, "it lists over {MAX_SERVERS} servers. Remove some");
        let entry = |(name, fields): (&String, &Value)| Self {
            name: one_line(name, 100),
            fields: fields.clone(),
        };
        Ok(servers.iter().map(entry).collect())
    }

    pub fn is_disabled(&self) -> bool {
        self.fields["disabled"] == true
    }

    /// The tools that `readOnly` lists, by the server's names for them.
    pub fn read_only(&self) -> Vec<String> {
        self.field("readOnly", "").unwrap_or_default()
    }

    pub(super) fn check(&self, variables: &Variables, warn: &dyn Fn(&str)) -> Result<Settings> {
        let fields = self.fields.as_object();
        let fields = fields.with_context(|| format!("its settings must be as in {EXAMPLE}"))?;
        for name in fields.keys().filter(|name| !FIELDS.contains(&name.as_str())) {
            let (name, known) = (one_line(name, 40), FIELDS.join(", "));
            warn(&format!("the setting `{name}` is ignored. There are: {known}."));
        }
        self.field::<bool>("disabled", "true or false")?;
        self.field::<Vec<String>>("readOnly", "a list of its tools' names")?;

        let fill = |text: &str| variables.fill(text, warn);
        let text = |name| fill(self.field::<String>(name, "a string")?.trim());
        let table = |name| -> Result<BTreeMap<String, String>> {
            let table: BTreeMap<String, Value> = self.field(name, "an object of strings")?;
            table.iter().map(|(key, value)| Ok((key.clone(), fill(&as_text(value))?))).collect()
        };
        let (command, url) = (text("command")?, text("url")?);
        let address = match text("type")?.to_lowercase().replace(['-', '_'], "").as_str() {
            "" | "stdio" if !command.is_empty() => {
                let args: Vec<Value> = self.field("args", "a list of strings")?;
                let args = args.iter().map(|arg| fill(&as_text(arg))).collect::<Result<_>>()?;
                Address::Program(Program { command, args, env: table("env")?, cwd: text("cwd")? })
            }
            "" | "http" | "streamablehttp" if !url.is_empty() => {
                Address::Url { url, headers: table("headers")? }
            }
            "sse" => bail!(
                "`sse` is a transport that MCP has retired. Set `type` to `http`, and `url` to \
                 the server's newer address, which usually ends in /mcp"
            ),
            _ => bail!("it needs a `command`, or else a `url`. `type` may be `stdio` or `http`"),
        };
        let start_time = self.seconds("startSeconds", START_SECONDS)?;
        Ok(Settings { address, start_time, call_time: self.seconds("callSeconds", CALL_SECONDS)? })
    }

    /// Not serde's own error, which quotes the value, and that may be a token.
    fn field<T: DeserializeOwned + Default>(&self, name: &str, kind: &str) -> Result<T> {
        let value = serde_json::from_value::<Option<T>>(self.fields[name].clone()).ok();
        Ok(value.with_context(|| format!("`{name}` must be {kind}"))?.unwrap_or_default())
    }

    fn seconds(&self, name: &str, usual: u64) -> Result<Duration> {
        let seconds =
            if self.fields[name].is_null() { Some(usual) } else { self.fields[name].as_u64() };
        let seconds = seconds.filter(|seconds| (1..=86_400).contains(seconds));
        seconds
            .map(Duration::from_secs)
            .with_context(|| format!("`{name}` must be from 1 to 86400"))
    }
}

/// Every setting, on one line. Variables stay as written, so their values are not shown.
impl std::fmt::Display for Entry {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}: {}", self.name, crate::llm::trace::layout::flat(&self.fields))
    }
}

/// People leave the quotation marks off a port or a switch.
fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
