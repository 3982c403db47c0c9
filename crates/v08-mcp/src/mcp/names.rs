//! `mcp__SERVER__TOOL`. With the server in it, two servers can both have a `search`, and neither
//! can pass a tool off as our `read_file`.
//!
//! Providers take at most 64 letters, digits, `_` and `-`. One other name fails the whole request.

use regex::regex;
use serde_json::Value;

const START: &str = "mcp__";
const MAX_LENGTH: usize = 64;
const MAX_SERVER_LENGTH: usize = 32;

pub fn is_mcp(tool: &str) -> bool {
    tool.starts_with(START)
}

pub fn prefix(server: &str, all_servers: &[&str]) -> String {
    format!("{START}{}__", fit(server, all_servers, MAX_SERVER_LENGTH))
}

pub fn of_tool(prefix: &str, tool: &str, all_tools: &[Value]) -> String {
    let all_tools: Vec<&str> = all_tools.iter().filter_map(|it| it["name"].as_str()).collect();
    format!("{prefix}{}", fit(tool, &all_tools, MAX_LENGTH - prefix.len()))
}

/// `files.read` becomes `files_read`. If that is too long, or another name would become the same,
/// it ends in a fingerprint of the real one. Not in a count, which would change with the list's order.
fn fit(name: &str, all: &[&str], room: usize) -> String {
    let mut fitted = plain(name);
    let clashes =
        fitted != name && all.iter().any(|other| *other != name && plain(other) == fitted);
    if clashes || fitted.len() > room {
        let ending = format!("_{:08x}", fingerprint(name));
        fitted.truncate(room - ending.len());
        fitted += &ending;
    }
    fitted
}

fn plain(name: &str) -> String {
    regex!("[^A-Za-z0-9_-]+").replace_all(name, "_").into()
}

/// FNV-1a. Rust's own hash may change with its next release, and people write these names down.
fn fingerprint(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}
