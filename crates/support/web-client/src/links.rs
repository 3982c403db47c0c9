//! The addresses that stand in a text.

use crate::{Web, guard, parse_url};
use percent_encoding::percent_decode_str;
use regex::regex;
use url::{Host, Position};

/// A sentence or a Markdown link may put these right after an address.
const PUNCTUATION: [char; 10] = ['.', ',', ';', ':', '!', '?', ')', '*', '_', '\''];
const MAX_DECODINGS: usize = 3;

/// The form in which addresses are compared: as it would be sent, and so without a `#fragment`.
pub fn normal_address(text: &str) -> Option<String> {
    let mut url = parse_url(text).ok()?;
    url.set_fragment(None);
    Some(url.into())
}

/// Every whole address in `text`, in normal form.
///
/// Where an address ends in punctuation we can't tell whose that is, so both readings are given.
pub fn addresses_in(text: &str) -> Vec<String> {
    if !text.contains("://") {
        return Vec::new(); // most messages, which need not wait for the pattern to be built
    }
    let absolute = regex!(r#"(?i-u:https?)://[^\x00-\x20"`<>\[\]，。；、！？（）「」“”]+"#);
    let mut addresses = Vec::new();
    for found in absolute.find_iter(&unescaped(text)) {
        addresses.extend(
            readings(found.as_str())
                .into_iter()
                .filter_map(normal_address),
        );
    }
    addresses
}

/// The same, and the targets of the relative links, for the Markdown `text` of the `page`.
pub fn links_on(text: &str, page: &str) -> Vec<String> {
    let mut addresses = addresses_in(text);
    let Ok(page) = parse_url(page) else {
        return addresses;
    };
    for link in regex!(r"\]\(<?([^\x00-\x20<>\[\]]+)").captures_iter(&unescaped(text)) {
        let target = page.join(up_to_closing_bracket(&link[1]));
        addresses.extend(target.ok().and_then(|url| normal_address(url.as_str())));
    }
    addresses
}

/// As [`links_on`], less those that may only repeat a part of the `page`'s own address.
pub fn links_beyond_echoes(text: &str, page: &str) -> Vec<String> {
    let Ok(url) = parse_url(page) else {
        return Vec::new();
    };
    let inside = decoded(&url[Position::BeforePath..]);
    // A host can be spelt in many ways, so we don't try to tell which links came from that one.
    if inside.contains("//") {
        return Vec::new();
    }
    // Relative links are taken from the site's root, or `#top` would stand for the page's address.
    let mut links = links_on(text, &url.origin().ascii_serialization());
    let own = normal_address(page);
    links.retain(|link| {
        let is_inside = Web::host_of(link).is_ok_and(|host| inside.contains(&host));
        !is_inside && Some(link) != own.as_ref()
    });
    links
}

/// Whether a search `query` has `address` in it, with or without its scheme.
pub fn query_holds(query: &str, address: &str) -> bool {
    let address_in_words = decoded(address);
    let bare = address_in_words
        .split_once("://")
        .map_or("", |(_, bare)| bare);
    decoded(query).contains(bare.trim_end_matches('/'))
        || addresses_in(query).iter().any(|inside| inside == address)
}

/// `text` in lower case, with its percent escapes undone, and any that this uncovers.
fn decoded(text: &str) -> String {
    let mut text = text.to_owned();
    for _ in 0..MAX_DECODINGS {
        text = percent_decode_str(&text).decode_utf8_lossy().into_owned();
    }
    text.to_lowercase()
}

/// `text` without the backslashes that Markdown puts into an address.
fn unescaped(text: &str) -> String {
    text.replace("\\(", "(")
        .replace("\\)", ")")
        .replace("\\_", "_")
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
