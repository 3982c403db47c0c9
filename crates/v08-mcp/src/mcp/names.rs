//! `mcp__SERVER__TOOL`. With the server in it, two servers can both have a `search`, and neither
//! can pass a tool off as our `read_file`.
//!
//! Providers take at most 64 letters, digits, `_` and `-`. One other name fails the whole request.

use regex::regex;

const START: &str = "mcp__";
const MAX_LENGTH: usize = 64;
const MAX_SERVER_LENGTH: usize = 32;

pub fn is_mcp(tool: &str) -> bool {
    tool.starts_with(START)
}

pub fn prefix(server: &str) -> String {
    // No `__` of its own, or the tools of `git__hub` would pass for those of `git`.
    let plain = regex!("[^A-Za-z0-9-]+").replace_all(server, "_");
    format!(
        "{START}{}__",
        fit(server, plain.trim_matches('_'), MAX_SERVER_LENGTH)
    )
}

pub fn of_tool(prefix: &str, tool: &str) -> String {
    let plain = regex!("[^A-Za-z0-9_-]+").replace_all(tool, "_");
    format!("{prefix}{}", fit(tool, &plain, MAX_LENGTH - prefix.len()))
}

/// `plain` is `real` with only the allowed characters. Many names can come to the same, so one that
/// we have had to change or cut ends in a fingerprint of the real one.
fn fit(real: &str, plain: &str, room: usize) -> String {
    if plain == real && plain.len() <= room {
        return plain.to_owned();
    }
    let ending = format!("_{:08x}", fingerprint(real));
    let kept = plain.len().min(room - ending.len());
    format!("{}{ending}", plain[..kept].trim_end_matches('_'))
}

/// FNV-1a. Rust's own hash may change with its next release, and people write these names down.
fn fingerprint(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
