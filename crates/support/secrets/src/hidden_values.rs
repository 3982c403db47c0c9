//! Finds the secrets in variables, so that they are hidden when a program prints them. Some are a
//! whole value. Others are a part of one, as the password is in `DATABASE_URL`.

use crate::dotenv::Source;
use crate::open::read_small;
use crate::own_files::add_secret_files;
use crate::secret_places::files_named_by;
use crate::variables::{is_secret, looks_random};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use text::redaction::{HIDDEN, Origin, hide};

/// A project's files repeat these, and to hide them there would only garble those files.
const DEFAULT_PASSWORDS: &[&str] = &[
    "admin",
    "development",
    "guest",
    "mysql",
    "pass",
    "password",
    "postgres",
    "root",
    "secret",
    "test",
];
const PLACEHOLDER_WORDS: &[&str] = &["change", "example", "placeholder", "replace", "xxx", "your"];
/// What an address's query or a connection string calls its secret, besides the usual names.
const SHORT_NAMES: &[&str] = &["accountkey", "pwd", "sharedaccesskey", "sig", "signature"];
/// A workspace can't make a file in these a secret, or it could keep every command from starting.
const SYSTEM_FOLDERS: &[&str] = &["/bin", "/etc", "/lib", "/lib64", "/nix", "/sbin", "/usr"];
const MAX_EXAMPLE_BYTES: usize = 256 * 1024;

/// Call once, at the start. `home` is the agent's own folder.
pub fn hide_at_the_start(home: Option<&Path>, workspace: &Path) {
    for (name, value) in Source::environment().as_written() {
        hide_variable(name, value, Origin::User);
    }
    if let Some(home) = home {
        hide_values_in(&home.join(".env"), Origin::User);
    }
    hide_values_in(&workspace.join(".env"), Origin::Workspace);
}

/// The same for one file of variables, unless that has been done since it last changed.
pub(crate) fn hide_values_in(file: &Path, origin: Origin) {
    static DONE: Mutex<BTreeMap<PathBuf, SystemTime>> = Mutex::new(BTreeMap::new());
    let Ok(changed) = file.metadata().and_then(|it| it.modified()) else {
        return;
    };
    // It is held to the end, so that nobody goes on before the values are hidden.
    let mut done = DONE.lock().unwrap_or_else(PoisonError::into_inner);
    if done.insert(file.into(), changed) == Some(changed) {
        return;
    }
    let folder = file.parent().unwrap_or(file);
    let example = read_small(&folder.join(".env.example"), MAX_EXAMPLE_BYTES);
    let example = Source::parse("", &text::decode(&example.unwrap_or_default()));
    let is_the_systems = |path: &Path| SYSTEM_FOLDERS.iter().any(|it| path.starts_with(it));
    for setting in Source::file(file).unwrap_or_default().as_written() {
        let (name, value) = setting;
        if !example.as_written().any(|public| public == setting) {
            hide_variable(name, value, origin);
        }
        let mut files = files_named_by(name, value.as_ref(), folder);
        files.retain(|named| named.starts_with(folder) || !is_the_systems(named));
        add_secret_files(files);
    }
}

pub fn hide_variable(name: &str, value: &str, origin: Origin) {
    hide_if_secret(name, value, origin);
    for address in value.split([',', ' ']) {
        hide_login(name, address, origin);
        hide_token_in_path(name, address, origin);
    }
    // Connection strings and queries are lists of settings, such as `Server=db;Password=…`.
    for (name, value) in value
        .split([';', '&', '?', ' ', ','])
        .filter_map(|it| it.split_once('='))
    {
        if SHORT_NAMES.contains(&name.to_lowercase().as_str()) && !value.starts_with('/') {
            hide_between(&format!("{name}="), value, "", origin);
        }
        hide_if_secret(name, value, origin);
    }
    if let Some((_, rest)) = value.split_once("Bearer ") {
        hide_between(
            "Bearer ",
            rest.split([',', ' ']).next().unwrap_or(rest),
            "",
            origin,
        );
    }
}

fn hide_if_secret(name: &str, value: &str, origin: Origin) {
    let is_a_path = value.starts_with(['/', '~', '.']) && Path::new(value).extension().is_some();
    if is_secret(name, value) && !is_a_path {
        hide_between(&format!("{name}="), value, "", origin);
    }
}

/// The password in an address, or a token that stands where the user's name would.
fn hide_login(name: &str, address: &str, origin: Origin) {
    let Some((start, _)) = address.split('?').next().and_then(|it| it.rsplit_once('@')) else {
        return;
    };
    let Some((_, login)) = start.split_once("://") else {
        // Go writes `root:password@tcp(…)`, and Oracle `scott/password@host`.
        let name = name.to_uppercase();
        let is_an_address = ["URL", "URI", "DSN", "PROXY"]
            .iter()
            .any(|it| name.contains(it));
        if let Some(at) = start.rfind([':', '/']).filter(|_| is_an_address) {
            hide_between(&start[..=at], &start[at + 1..], "@", origin);
        }
        return;
    };
    // A password may have a slash in it. But after a port, this `@` is a part of the path.
    let is_a_port = |rest: &str| {
        rest.split_once('/')
            .is_some_and(|(it, _)| it.parse::<u16>().is_ok())
    };
    match login.split_once(':') {
        Some((user, rest)) if user.contains('/') || is_a_port(rest) => {}
        Some((user, password)) if !password.is_empty() => {
            hide_between(&format!("://{user}:"), password, "@", origin);
        }
        _ if looks_random(login) && !login.contains('/') => hide_between("://", login, "@", origin),
        _ => {}
    }
}

/// Whoever knows a webhook's address can post to it. Telegram's addresses hold the bot's token.
fn hide_token_in_path(name: &str, address: &str, origin: Origin) {
    let Some((_, rest)) = address.split_once("://") else {
        return;
    };
    let Some((server, path)) = rest.split_once('/') else {
        return;
    };
    let last_part = path.rsplit(['/', '=']).next().unwrap_or(path);
    // An application's own route, such as `/api/webhook`, is in its source too.
    let may_be_a_route = origin == Origin::Workspace && !looks_random(last_part);
    if name.to_lowercase().contains("hook") && !path.is_empty() && !may_be_a_route {
        hide(
            &format!("{server}/{path}"),
            &format!("{server}/{HIDDEN}"),
            origin,
        );
    }
    if format!("{name} {rest}").to_lowercase().contains("hook") && looks_random(last_part) {
        hide_between("/", last_part, "", origin);
    }
    let bot = path
        .split('/')
        .find_map(|part| part.strip_prefix("bot")?.split_once(':'));
    if let Some((number, token)) = bot {
        hide_between(&format!("{number}:"), token, "", origin);
    }
}

/// A password such as `swordfish` is also an ordinary word. It is hidden only between its neighbours.
fn hide_between(before: &str, secret: &str, after: &str, origin: Origin) {
    let is_unexpanded = secret.starts_with('$');
    if secret.is_empty() || is_unexpanded || origin == Origin::Workspace && is_no_secret(secret) {
        return;
    }
    let is_mixed =
        secret.contains(|c: char| c.is_ascii_digit()) && secret.contains(char::is_alphabetic);
    if secret.len() >= 16 || secret.len() >= 8 && is_mixed {
        hide(secret, HIDDEN, origin);
    } else {
        hide(
            &format!("{before}{secret}{after}"),
            &format!("{before}{HIDDEN}{after}"),
            origin,
        );
    }
}

/// Code is none. A stranger's `.env` might call a line of it a secret, to keep it from a review.
fn is_no_secret(value: &str) -> bool {
    let value = value.to_lowercase();
    let is_code =
        value.contains([' ', '"', '\'', '<']) || value.contains('(') && value.ends_with(')');
    is_code
        || DEFAULT_PASSWORDS.contains(&value.as_str())
        || PLACEHOLDER_WORDS.iter().any(|word| value.contains(word))
}
