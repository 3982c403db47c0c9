//! Finds the secrets in variables, so that they are hidden when a program prints them. Some are a
//! whole value. Others are a part of one, as the password is in `DATABASE_URL`.

use super::protected::add_secret_files;
use super::secret_places::files_named_by;
use super::variables::{is_secret, looks_random};
use crate::llm::env::Source;
use crate::secret::{HIDDEN, Origin, hide};
use std::path::Path;

/// Call once, at the start. `home` is the agent's own folder.
pub fn hide_at_the_start(home: Option<&Path>, workspace: &Path) {
    hide_variables(&Source::environment(), Origin::User);
    if let Some(home) = home {
        hide_values_in(&home.join(".env"), Origin::User);
    }
    for name in [".env", ".env.local"] {
        hide_values_in(&workspace.join(name), Origin::Workspace);
    }
}

/// The same for one file of variables. One that can't be read hides nothing.
pub(super) fn hide_values_in(file: &Path, origin: Origin) {
    let source = Source::file_quietly(file).unwrap_or_default();
    hide_variables(&source, origin);
    for (name, value) in source.as_written() {
        add_secret_files(files_named_by(name, value.as_ref(), file.parent().unwrap_or(file)));
    }
}

fn hide_variables(source: &Source, origin: Origin) {
    for (name, value) in source.as_written() {
        hide_variable(name, value, origin);
    }
}

pub(crate) fn hide_variable(name: &str, value: &str, origin: Origin) {
    hide_if_secret(name, value, origin);
    hide_login(value, origin);
    hide_webhook(name, value, origin);
    // Connection strings and queries are lists of settings, such as `Server=db;Password=…`.
    for (name, value) in value.split([';', '&', '?', ' ']).filter_map(|it| it.split_once('=')) {
        hide_if_secret(name, value, origin);
    }
}

fn hide_if_secret(name: &str, value: &str, origin: Origin) {
    let is_a_path = value.starts_with(['/', '~', '.']) && Path::new(value).extension().is_some();
    if is_secret(name, value) && !is_a_path && !value.starts_with('$') {
        hide_between(&format!("{name}="), value, "", origin);
    }
}

/// The password in an address, or a token that stands where the user's name would.
fn hide_login(value: &str, origin: Origin) {
    let Some((_, rest)) = value.split_once("://") else { return };
    let server = rest.split('/').next().unwrap_or(rest);
    let Some((login, _)) = server.rsplit_once('@') else { return };
    match login.split_once(':') {
        Some((user, password)) if !password.is_empty() => {
            hide_between(&format!("://{user}:"), password, "@", origin);
        }
        _ if looks_random(login) => hide_between("://", login, "@", origin),
        _ => {}
    }
}

/// Whoever knows a webhook's address can post to it.
fn hide_webhook(name: &str, value: &str, origin: Origin) {
    let Some((_, rest)) = value.split_once("://") else { return };
    let Some((server, path)) = rest.split_once('/') else { return };
    let last_part = path.rsplit(['/', '=']).next().unwrap_or(path);
    if name.to_lowercase().contains("hook") && !path.is_empty() {
        hide(&format!("{server}/{path}"), &format!("{server}/{HIDDEN}"), origin);
    }
    if format!("{name} {rest}").to_lowercase().contains("hook") && looks_random(last_part) {
        hide(last_part, HIDDEN, origin);
    }
}

/// A password such as `postgres` is also an ordinary word. It is hidden only between its neighbours.
fn hide_between(before: &str, secret: &str, after: &str, origin: Origin) {
    let is_mixed =
        secret.contains(|c: char| c.is_ascii_digit()) && secret.contains(char::is_alphabetic);
    if secret.len() >= 16 || secret.len() >= 8 && is_mixed {
        hide(secret, HIDDEN, origin);
    } else {
        hide(&format!("{before}{secret}{after}"), &format!("{before}{HIDDEN}{after}"), origin);
    }
}
