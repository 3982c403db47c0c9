//! Each MCP client has its own way to list servers. This reads the common ones into ours, which is
//! Claude Code's.

use anyhow::{Context, Result, anyhow};
use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};

pub const EXAMPLE: &str =
    r#"{"mcpServers": {"time": {"command": "uvx", "args": ["mcp-server-time"]}}}"#;
/// Where a file has its servers: most clients, VS Code (two ways), Zed, Codex, and opencode.
const LISTS: [&str; 6] = [
    "/mcpServers",
    "/servers",
    "/mcp/servers",
    "/context_servers",
    "/mcp_servers",
    "/mcp",
];
/// Another client's name for a field, and ours.
const OTHER_NAMES: [(&str, &str); 10] = [
    ("httpUrl", "url"),
    ("serverUrl", "url"),
    ("transport", "type"),
    ("transportType", "type"),
    ("environment", "env"),
    ("http_headers", "headers"),
    ("includeTools", "enabledTools"),
    ("enabled_tools", "enabledTools"),
    ("tools", "enabledTools"),
    ("disabled_tools", "disabledTools"),
];

type Fields = Map<String, Value>;

/// JSON, which may have comments and commas at the ends of lists, as editors allow.
pub fn parse_json(text: &str) -> Result<Value> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_extended_string_escapes: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_serde_value(text, &options).map_err(|error| {
        let cure = if text.trim_start().starts_with("```") {
            "Remove the lines with ``` that were copied with it"
        } else if text.contains(['“', '”', '，', '：', '\u{a0}', '\u{3000}']) {
            "Use plain quotation marks, commas, colons and spaces"
        } else {
            "Check its commas and brackets. In a path, \\ is written \\\\"
        };
        anyhow!("it is not valid JSON: {error}. {cure}")
    })
}

/// Not the library's whole error, which quotes the line, and that may hold a token.
pub fn parse_toml(text: &str) -> Result<Value> {
    toml::from_str(text).map_err(|error| {
        let before = text
            .get(..error.span().map_or(0, |span| span.start))
            .unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        anyhow!("it is not valid TOML: {} on line {line}", error.message())
    })
}

/// Each server's name and settings, as written.
pub fn servers_in(file: &Value) -> Result<&Fields> {
    let listed = LISTS
        .iter()
        .find_map(|place| file.pointer(place)?.as_object());
    // A plugin's file has the servers at the top.
    let is_a_server = |it: &Value| it["command"].is_string() || it["url"].is_string();
    let bare = file
        .as_object()
        .filter(|all| !all.is_empty() && all.values().all(is_a_server));
    listed
        .or(bare)
        .with_context(|| format!("it needs `mcpServers`, as in {EXAMPLE}"))
}

/// The settings of the server `name` in `file`, in our terms.
pub fn translate(name: &str, written: &Value, file: &Value) -> Value {
    let Some(mut fields) = written.as_object().cloned() else {
        return written.clone();
    };
    for (theirs, ours) in OTHER_NAMES {
        rename(&mut fields, theirs, ours);
    }
    if let Some(excluded) = fields.shift_remove("excludeTools") {
        match fields
            .get_mut("disabledTools")
            .and_then(Value::as_array_mut)
        {
            Some(disabled) => disabled.extend(excluded.as_array().cloned().unwrap_or_default()),
            None => _ = fields.insert("disabledTools".into(), excluded),
        }
    }
    // Gemini CLI switches servers off in two lists of its own.
    let is_in = |list: &Value| list.as_array().map(|names| names.contains(&name.into()));
    let is_left_out = is_in(&file["mcp"]["excluded"]) == Some(true)
        || is_in(&file["mcp"]["allowed"]) == Some(false);
    if fields.shift_remove("enabled").is_some_and(|it| it == false) || is_left_out {
        fields.insert("disabled".into(), true.into());
    }
    split_command(&mut fields);
    translate_times(&mut fields);
    translate_variables(&mut fields);
    fields.into()
}

fn rename(fields: &mut Fields, theirs: &str, ours: &str) {
    if let Some(value) = fields.shift_remove(theirs) {
        fields.entry(ours).or_insert(value);
    }
}

/// opencode has the program and its arguments in one list.
fn split_command(fields: &mut Fields) {
    let words = fields
        .get("command")
        .and_then(Value::as_array)
        .cloned()
        .unwrap_or_default();
    if let [program, args @ ..] = &words[..] {
        fields.insert("command".into(), program.clone());
        fields.insert("args".into(), args.into());
    }
}

fn translate_times(fields: &mut Fields) {
    let names = [
        ("timeout", "callSeconds"),
        ("tool_timeout_sec", "callSeconds"),
        ("startup_timeout_sec", "startSeconds"),
    ];
    for (theirs, ours) in names {
        let Some(number) = fields.get(theirs).and_then(Value::as_f64) else {
            continue;
        };
        // `timeout` is in seconds for Cline and Roo, which allow an hour, and in ms for the others.
        let seconds = if theirs == "timeout" && number > 3600.0 {
            number / 1000.0
        } else {
            number
        };
        fields.shift_remove(theirs);
        fields
            .entry(ours)
            .or_insert((seconds.ceil() as u64).clamp(1, 86_400).into());
    }
}

/// Codex names variables in fields of their own, where others write `${NAME}`.
fn translate_variables(fields: &mut Fields) {
    let mut wanted = Vec::new();
    let mut take = |name| fields.shift_remove(name).unwrap_or_default();
    let reference = |name: &Value| format!("${{{}}}", name.as_str().unwrap_or_default());
    let token = take("bearer_token_env_var");
    if token.is_string() {
        wanted.push((
            "headers",
            "Authorization".into(),
            format!("Bearer {}", reference(&token)),
        ));
    }
    for (header, name) in take("env_http_headers").as_object().into_iter().flatten() {
        wanted.push(("headers", header.clone(), reference(name)));
    }
    for name in take("env_vars")
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
    {
        wanted.push(("env", name.into(), format!("${{env:{name}}}")));
    }
    for (table, key, value) in wanted {
        if let Some(table) = fields
            .entry(table)
            .or_insert(Fields::new().into())
            .as_object_mut()
        {
            table.entry(key).or_insert(value.into());
        }
    }
}
