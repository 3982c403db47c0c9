//! The generated parts of a page. Each stands between `<!-- KIND: ARGUMENTS -->` and `<!-- end -->`.

use regex::Regex;
use std::sync::LazyLock;

pub const END: &str = "<!-- end -->";

pub static OPENING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^<!-- (\w+): (.*) -->$").expect("it is valid"));

/// What a person wrote of `page`.
pub fn without_generated(page: &str) -> String {
    let mut lines = page.lines();
    let mut written = String::new();
    while let Some(line) = lines.next() {
        written.extend([line, "\n"]);
        if OPENING.is_match(line) {
            lines.find(|line| *line == END);
        }
    }
    written
}

/// FNV-1a, which is the same on every machine and in every version of Rust.
pub fn fingerprint(text: &str) -> String {
    let mix = |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    format!("{:08x}", text.bytes().fold(0x811c_9dc5, mix))
}
