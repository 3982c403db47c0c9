//! Keeps keys off the screen and out of traces, whoever repeats them.
//!
//! The list belongs to the process, and not to a client: what one conversation must not show, no
//! other may show either.

use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{PoisonError, RwLock, RwLockReadGuard};

/// Shorter keys are placeholders such as "ollama", and hiding them would mangle ordinary text.
const SHORTEST_SECRET: usize = 10;
const PLACEHOLDERS: [&str; 4] = [
    "not-needed",
    "not-required",
    "no-key-required",
    "sk-no-key-required",
];
pub const HIDDEN: &str = "[key hidden]";

/// Whose secret it is, which decides how far it is kept from others.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    /// One of the agent's own keys. It is hidden everywhere, and no command gets it.
    Agent,
    /// From the user's environment. It is hidden everywhere, but a command may need it.
    User,
    /// From a file in a workspace. It is hidden in tools' results only. If it were hidden on the
    /// screen too, a stranger's file could blank out a part of the command that you are asked about.
    Workspace,
}

struct Secret {
    text: String,
    /// What stands in its place.
    shown: String,
    origin: Origin,
}

/// Each result is searched for every secret, so a stranger's file must not add any number of them.
const MAX_FROM_WORKSPACES: usize = 500;

/// The longest first, so that a secret which begins with another is hidden whole.
static SECRETS: RwLock<Vec<Secret>> = RwLock::new(Vec::new());

/// The secret files' texts that a person has let the model read.
static REVEALED: RwLock<Vec<String>> = RwLock::new(Vec::new());
/// Whether any result has had our mark put in it.
static HAS_HIDDEN_ANY: AtomicBool = AtomicBool::new(false);

/// From now on, `key` is hidden in all that is shown, traced or returned by a tool, and no command
/// gets a variable that holds it.
pub fn register(key: &str) {
    let is_placeholder = key.len() < SHORTEST_SECRET || PLACEHOLDERS.contains(&key);
    if !is_placeholder {
        hide(key, HIDDEN, Origin::Agent);
    }
}

/// From now on, `text` becomes `shown`.
pub fn hide(text: &str, shown: &str, origin: Origin) {
    let mut secrets = SECRETS.write().unwrap_or_else(PoisonError::into_inner);
    let is_known = secrets
        .iter()
        .any(|it| it.text == text && it.origin == origin);
    let is_full = origin == Origin::Workspace
        && secrets.iter().filter(|it| it.origin == origin).count() >= MAX_FROM_WORKSPACES;
    if !is_known && !is_full {
        secrets.push(Secret {
            text: text.into(),
            shown: shown.into(),
            origin,
        });
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.text.len()));
    }
}

/// `text` with the agent's and the user's secrets hidden.
pub fn redact(text: &str) -> Cow<'_, str> {
    replace(text, &[Origin::Agent, Origin::User])
}

/// The same for a tool's result, in which the workspace's are hidden too, and any private key.
pub fn redact_result(text: &str) -> Cow<'_, str> {
    let mut result = replace(text, &[Origin::Agent, Origin::User, Origin::Workspace]);
    for key in private_keys_in(text)
        .into_iter()
        .filter(|key| !is_revealed(key))
    {
        result = result.replace(key, HIDDEN).into();
    }
    if matches!(result, Cow::Owned(_)) {
        HAS_HIDDEN_ANY.store(true, Ordering::Relaxed);
    }
    result
}

/// A person has let the model read `text`, so the workspace's secrets in it are hidden no longer.
pub fn reveal(text: &str) {
    REVEALED
        .write()
        .unwrap_or_else(PoisonError::into_inner)
        .push(text.into());
}

fn is_revealed(secret: &str) -> bool {
    REVEALED
        .read()
        .unwrap_or_else(PoisonError::into_inner)
        .iter()
        .any(|it| it.contains(secret))
}

/// What follows each heading such as `-----BEGIN RSA PRIVATE KEY-----`, up to its closing line. Code
/// that only mentions such a heading has no long run of base64 after it.
pub fn private_keys_in(text: &str) -> Vec<&str> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/".contains(c);
    let mut keys = Vec::new();
    for block in text.split("-----BEGIN ").skip(1) {
        let Some((heading, rest)) = block.split_once("-----") else {
            continue;
        };
        let key = rest.split("-----END").next().unwrap_or(rest);
        let start = &key[..key.floor_char_boundary(300)];
        let has_a_body = start.split(|c| !is_base64(c)).any(|run| run.len() >= 60);
        if heading.contains("PRIVATE KEY") && has_a_body {
            keys.push(key);
        }
    }
    keys
}

pub fn holds_the_agents_key(text: &str) -> bool {
    replace(text, &[Origin::Agent]) != text
}

/// Whether `new` has our mark where a key should be. It is to take the place of, or go into, `old`.
pub fn would_lose_a_key(old: &str, new: &str) -> bool {
    let may_be_copied = || HAS_HIDDEN_ANY.load(Ordering::Relaxed) && !old.contains(HIDDEN);
    new.contains(HIDDEN) && (may_be_copied() || redact_result(old) != old)
}

fn replace<'a>(text: &'a str, origins: &[Origin]) -> Cow<'a, str> {
    let mut text = Cow::from(text);
    for secret in secrets()
        .iter()
        .filter(|secret| origins.contains(&secret.origin))
    {
        let is_allowed = || secret.origin == Origin::Workspace && is_revealed(&secret.text);
        if text.contains(&secret.text) && !is_allowed() {
            text = text.replace(&secret.text, &secret.shown).into();
        }
    }
    text
}

fn secrets() -> RwLockReadGuard<'static, Vec<Secret>> {
    SECRETS.read().unwrap_or_else(PoisonError::into_inner)
}

/// Hides keys in text that arrives in pieces, by holding back what may be the start of one.
#[derive(Default)]
pub struct Redactor {
    held: String,
}

impl Redactor {
    /// The text that is now safe to pass on.
    pub fn push(&mut self, piece: &str) -> String {
        let mut text = redact(&(std::mem::take(&mut self.held) + piece)).into_owned();
        let secrets = secrets();
        let keys = || {
            secrets
                .iter()
                .filter(|it| it.origin != Origin::Workspace)
                .map(|it| &it.text)
        };
        let longest = keys().next().map_or(0, String::len);
        let begins_a_key = |at: &usize| {
            text.get(*at..)
                .is_some_and(|end| keys().any(|key| key.starts_with(end)))
        };
        let start = (text.len().saturating_sub(longest)..text.len()).find(begins_a_key);
        self.held = text.split_off(start.unwrap_or(text.len()));
        text
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    /// What was held back. Most of a key is as bad as all of it.
    pub fn finish(&mut self) -> String {
        let held = std::mem::take(&mut self.held);
        // Any other secret may begin with a variable's name, or with the start of an address.
        let begins_a_key = secrets()
            .iter()
            .any(|it| it.origin == Origin::Agent && it.text.starts_with(&held));
        if begins_a_key && held.len() >= SHORTEST_SECRET {
            HIDDEN.to_owned()
        } else {
            held
        }
    }
}

#[test]
fn a_key_is_hidden_wherever_the_pieces_end() {
    register("sk-in-pieces-0123");
    let text = "密钥 sk-in-pieces-0123, sk-in";
    for (at, _) in text.char_indices() {
        let mut redactor = Redactor::default();
        let shown = redactor.push(&text[..at]) + &redactor.push(&text[at..]) + &redactor.finish();
        assert_eq!(shown, "密钥 [key hidden], sk-in");
    }
}
