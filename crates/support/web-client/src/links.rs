//! The addresses that stand in a text.

use crate::{Web, guard, parse_url};
use regex::regex;
use url::{Host, Url};

/// A sentence or a Markdown link may put these right after an address.
const PUNCTUATION: [char; 10] = ['.', ',', ';', ':', '!', '?', ')', '*', '_', '\''];

/// The form in which addresses are compared: as it would be sent, and so without a `#fragment`.
pub fn normal_address(text: &str) -> Option<String> {
    let mut url = parse_url(text).ok()?;
    url.set_fragment(None);
    Some(url.into())
}

/// Every address in `text`, in normal form. If `page` is the address that the text came from, that
/// includes the targets of its relative links.
///
/// Where an address ends in punctuation we can't tell whose it is, so both readings are given.
pub fn addresses_in(text: &str, page: &str) -> Vec<String> {
    if !text.contains("://") && !text.contains("](") {
        return Vec::new(); // most messages, which need not wait for the patterns to be built
    }
    let text = text
        .replace("\\(", "(")
        .replace("\\)", ")")
        .replace("\\_", "_");
    let absolute = regex!(r#"(?i-u:https?)://[^\x00-\x20"`<>\[\]，。；、！？（）「」“”]+"#);
    let mut addresses = Vec::new();
    for found in absolute.find_iter(&text) {
        addresses.extend(
            readings(found.as_str())
                .into_iter()
                .filter_map(normal_address),
        );
    }
    let Ok(page) = parse_url(page) else {
        return addresses;
    };
    for link in regex!(r"\]\(<?([^\x00-\x20<>\[\]]+)").captures_iter(&text) {
        let target = page.join(up_to_closing_bracket(&link[1]));
        addresses.extend(target.ok().and_then(|url| normal_address(url.as_str())));
    }
    addresses
}

fn readings(found: &str) -> [&str; 3] {
    let balanced = up_to_closing_bracket(found);
    [found, balanced, balanced.trim_end_matches(PUNCTUATION)]
}

/// `text` up to the first `)` that closes nothing in it.
fn up_to_closing_bracket(text: &str) -> &str {
    let mut depth = 0;
    for (at, character) in text.char_indices() {
        match character {
            '(' => depth += 1,
            ')' if depth == 0 => return &text[..at],
            ')' => depth -= 1,
            _ => {}
        }
    }
    text
}

/// Whether `request`, which is a query or an address, has `address` inside it. A server that echoes
/// its requests would then show that address, although the sender wrote it.
pub fn is_echo_of(request: &str, address: &str) -> bool {
    if !request.contains('.') {
        return false;
    }
    let Ok(url) = parse_url(address) else {
        return false;
    };
    let host = url.host_str().unwrap_or_default();
    match parse_url(request) {
        Ok(request) => decoded(&request).contains(host),
        Err(_) => addresses_in(request, "")
            .iter()
            .any(|inside| inside == address),
    }
}

/// The path and the query of `url`, in lower case and without percent signs.
fn decoded(url: &Url) -> String {
    let rest = &url[url::Position::BeforePath..];
    let pairs = url::form_urlencoded::parse(rest.as_bytes());
    pairs
        .map(|(name, value)| format!("{name}={value}&").to_lowercase())
        .collect()
}

/// Whether `address` shows by itself, with no look-up, that it is on this machine or a private
/// network. Without `--allow-host`, a fetch of it fails before anything is sent.
pub fn is_plainly_local(address: &str) -> bool {
    let Ok(url) = parse_url(address) else {
        return false;
    };
    match url.host() {
        Some(Host::Ipv4(ip)) => !guard::is_public(ip.into()),
        Some(Host::Ipv6(ip)) => !guard::is_public(ip.into()),
        Some(Host::Domain(name)) => name == "localhost",
        None => false,
    }
}

/// Whether two addresses have the same host, give or take a `www.`.
pub fn is_same_site(one: &str, other: &str) -> bool {
    let site = |address: &str| {
        let host = Web::host_of(address).ok()?;
        Some(host.strip_prefix("www.").unwrap_or(&host).to_owned())
    };
    site(one).is_some() && site(one) == site(other)
}
