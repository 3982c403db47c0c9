//! A server may repeat its token in an error or a result, and the model must not get it.

use secrets::hidden_values::hide_variable;
use secrets::variables::is_secret;
use serde_json::Value;
use std::borrow::Cow;
use text::redaction::{HIDDEN, Origin, hide, redact};
use url::Url;

/// Anything shorter may be an ordinary word.
const SHORTEST_SECRET: usize = 10;

/// Hides whatever is secret in the variable, header or option `name`.
pub fn hide_if_secret(name: &str, value: &str) {
    if value.contains("${") {
        return; // a variable that was not set
    }
    hide_variable(name, value, Origin::User);
    let name = name
        .trim_start_matches('-')
        .replace('-', "_")
        .to_uppercase();
    let has_scheme = value.starts_with("Bearer ") || value.starts_with("Basic ");
    if has_scheme || name.ends_with("AUTHORIZATION") {
        value.split(' ').next_back().into_iter().for_each(register);
    } else if name == "COOKIE" {
        value
            .split(';')
            .filter_map(|it| it.split_once('='))
            .for_each(|(_, it)| register(it));
    } else if is_secret(&name, value) {
        register(value);
    }
    if value.contains("://") {
        hide_in_url(value);
    }
}

/// An argument may be `--token VALUE`, `--token=VALUE`, `NAME=VALUE`, `Header: VALUE` or an address.
pub fn hide_in_arguments(args: &[String]) {
    let mut option = "";
    for arg in args {
        hide_if_secret(option, arg);
        let named = arg
            .split_once(['=', ':'])
            .filter(|(name, _)| !name.contains([' ', '/']));
        if let Some((name, value)) = named {
            hide_if_secret(name, value.trim());
        }
        option = if arg.starts_with('-') && named.is_none() {
            arg
        } else {
            ""
        };
    }
}

/// An address may have its key as a password, in its query, or as a part of its path.
pub fn hide_in_url(text: &str) {
    let Ok(url) = Url::parse(text) else { return };
    hide_variable("", text, Origin::User);
    url.query_pairs()
        .for_each(|(name, value)| hide_if_secret(&name, &value));
    let looks_random = |part: &&str| {
        let digits = part.matches(|c: char| c.is_ascii_digit()).count();
        part.len() >= 24 && digits >= 2 && !part.contains(['.', '%'])
    };
    url.path_segments()
        .into_iter()
        .flatten()
        .filter(looks_random)
        .for_each(register);
}

/// It is the user's secret and not the agent's, so a command that needs it still gets it.
fn register(secret: &str) {
    if secret.len() >= SHORTEST_SECRET {
        hide(secret, HIDDEN, Origin::User);
    }
}

/// Hides every registered secret in `value`. Once it is JSON text, a secret with a `"` or a `\` in it
/// would no longer be recognised.
pub fn redact_all(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(hidden) = redact(text) {
                *text = hidden;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(redact_all),
        Value::Object(fields) => fields.values_mut().for_each(redact_all),
        _ => {}
    }
}
