//! Which environment variables a command must not get. Taking too few leaks a key, and taking too
//! many breaks tools: git does not start without its `GIT_CONFIG_KEY_0`.

/// A name that ends in one of these holds a secret, whatever its value looks like.
const SECRET_ENDINGS: [&str; 11] = [
    "API_KEY",
    "API_KEYS",
    "APIKEY",
    "ACCESS_KEY",
    "PRIVATE_KEY",
    "SECRET_KEY",
    "SECRET",
    "PASSWORD",
    "PASSWD",
    "PASSPHRASE",
    "_PWD",
];
/// A name with one of these words holds a secret if its value looks like one.
const SUSPECT_WORDS: [&str; 8] = [
    "KEY", "KEYS", "APIKEY", "TOKEN", "SECRET", "PASSWORD", "PAT", "SK",
];
/// With one of these it is about a secret, or is another kind of key.
const HARMLESS_WORDS: [&str; 16] = [
    "ID",
    "TYPE",
    "ALGORITHM",
    "ENDPOINT",
    "VAULT",
    "NAME",
    "FILE",
    "PATH",
    "DIR",
    "URL",
    "PUBLIC",
    "GPG",
    "CACHE",
    "CONFIG",
    "SORT",
    "IDEMPOTENCY",
];

pub fn is_secret(name: &str, value: &str) -> bool {
    if text::redaction::holds_the_agents_key(value) {
        return true; // one of our own keys, under any name
    }
    let name = name.to_uppercase();
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    let words: Vec<&str> = name.split('_').collect();
    let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
    let is_switch = ["", "0", "1", "true", "false"].contains(&value.to_lowercase().as_str());
    if SECRET_ENDINGS.iter().any(|ending| name.ends_with(ending)) || words.last() == Some(&"PASS") {
        return !is_switch;
    }
    if name.ends_with("TOKEN") {
        // A model has tokens too: a count of them, or one such as `</s>`.
        let is_a_count = value.parse::<u32>().is_ok_and(|count| count <= 2_000_000);
        return !is_switch && !is_a_count && !value.starts_with(['<', '[']);
    }
    has(&SUSPECT_WORDS) && !has(&HARMLESS_WORDS) && looks_random(value)
}

pub(crate) fn looks_random(value: &str) -> bool {
    let is_mixed =
        value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic);
    let is_word = !value.starts_with(['/', '~', '.']) && !value.contains([' ', '\\']);
    value.starts_with("sk-")
        || value.contains("PRIVATE KEY")
        || is_word && (value.len() >= 24 || value.len() >= 10 && is_mixed)
}
