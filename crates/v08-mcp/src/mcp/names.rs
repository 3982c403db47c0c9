//! A server's tool gets a name of the form `mcp__SERVER__TOOL`. Because it includes the server, two
//! servers can both have a `search`, and no server's tool can have the name of our `read_file`.
//!
//! Providers accept a name of at most 64 letters, digits, `_` and `-`. A single name that breaks
//! this rule makes the whole request fail.

use regex::regex;

const START: &str = "mcp__";
const MAX_LENGTH: usize = 64;
/// The longest that the server's part of a name may be, so that room is left for the tool's part.
const MAX_SERVER_LENGTH: usize = 32;

/// Whether `tool` is the name of a server's tool.
pub fn is_mcp(tool: &str) -> bool {
    tool.starts_with(START)
}

/// The text with which the names of all of a server's tools begin, such as `mcp__git__`.
pub fn prefix(server: &str) -> String {
    // Each run of characters other than letters, digits and `-` becomes a single `_`. So the
    // server's part never contains `__`, or the tools of `git__hub` would look like tools of `git`.
    let plain = regex!("[^A-Za-z0-9-]+").replace_all(server, "_");
    format!(
        "{START}{}__",
        fit(server, plain.trim_matches('_'), MAX_SERVER_LENGTH)
    )
}

/// Our full name for the tool that its server calls `tool`.
pub fn of_tool(prefix: &str, tool: &str) -> String {
    // Each run of characters that providers don't accept becomes a single `_`.
    let plain = regex!("[^A-Za-z0-9_-]+").replace_all(tool, "_");
    format!("{prefix}{}", fit(tool, &plain, MAX_LENGTH - prefix.len()))
}

/// Returns a form of the name `real` that has at most `room` characters. `plain` is `real` with
/// only the allowed characters.
///
/// Different names can become equal when they are changed or cut. So such a name ends in a
/// fingerprint of the real name.
fn fit(real: &str, plain: &str, room: usize) -> String {
    if plain == real && plain.len() <= room {
        return plain.to_owned();
    }
    let ending = format!("_{:08x}", fingerprint(real));
    // `plain` is ASCII, so it can be cut at any byte.
    let kept = plain.len().min(room - ending.len());
    format!("{}{ending}", plain[..kept].trim_end_matches('_'))
}

/// Hashes `name` with FNV-1a, a simple standard hash. We don't use Rust's own hash, because that
/// may change in a new release, and users write these names in their flags and files.
fn fingerprint(name: &str) -> u32 {
    // Each byte is mixed in with XOR and a multiplication. FNV-1a defines both constants.
    name.bytes().fold(0x811c_9dc5, |hash, byte| {
        (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193)
    })
}
