//! The hosts in an address, and in what a person has written.

use crate::{Web, parse_url};
use anyhow::Result;
use regex::regex;

impl Web {
    /// The host that a fetch of `url` would go to first, in lower case and without its port.
    pub fn host_of(url: &str) -> Result<String> {
        Ok(parse_url(url)?.host_str().unwrap_or_default().to_owned())
    }

    /// Those of the URLs in `text`, and bare names with a common ending. Any ending won't do:
    /// `setup.py`, `main.rs` and `README.md` are hosts too, which anyone may own.
    pub fn hosts_in(text: &str) -> Vec<String> {
        const ENDINGS: [&str; 8] = [".com", ".org", ".net", ".edu", ".gov", ".io", ".dev", ".cn"];
        if !text.contains("://") && !ENDINGS.iter().any(|ending| text.contains(ending)) {
            return Vec::new(); // most messages, which need not wait for the pattern to be built
        }
        let mut hosts = Vec::new();
        let url_or_word = regex!(r#"((?i-u)https?://)[!-~--["'`<>),;]]+|[a-zA-Z0-9@_./-]+"#);
        for found in url_or_word.captures_iter(text) {
            let word = found[0].trim_end_matches(['.', ':', '!']);
            if found.get(1).is_some() {
                hosts.extend(Self::host_of(word));
                continue;
            }
            let name = word.split('/').next().unwrap_or_default().to_lowercase();
            if !name.contains('@') && ENDINGS.iter().any(|ending| name.ends_with(ending)) {
                hosts.push(name);
            }
        }
        hosts
    }
}
