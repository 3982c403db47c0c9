//! `channels.toml`, and the secrets that it names. lessons/reference/gateway.md has its format.

use crate::message::{BROWSER, BROWSER_USER};
use crate::webhook::{Kind, Webhook};
use crate::{Chat, Incoming};
use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::path::Path;
use text::redaction;
use url::Url;

const MAX_FILE_BYTES: usize = 1024 * 1024;
const TOKENS: [&str; 3] = ["TELEGRAM_BOT_TOKEN", "MATRIX_TOKEN", "FEISHU_APP_SECRET"];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Such as `telegram:100`.
    owner: Option<String>,
    /// Turns at once, over all chats.
    pub max_turns: usize,
    /// What each guest, and each job of the owner's, may use in a day.
    pub daily_tokens: usize,
    /// What each guest's files may take.
    pub guest_megabytes: u32,
    pub(crate) telegram: Option<Section>,
    pub(crate) matrix: Option<Section>,
    pub(crate) feishu: Option<Section>,
    webhooks: BTreeMap<String, WebhookSection>,
    /// For each name, a chat such as `matrix:!abc:example.org`.
    pub(crate) chats: BTreeMap<String, String>,
    /// The values of those variables that are set.
    #[serde(skip)]
    variables: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Section {
    url: Option<String>,
    #[serde(default)]
    allow: Vec<Id>,
}

/// Telegram's ids are numbers, and people leave out the quotation marks.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a user's id, such as \"100\"")]
enum Id {
    Text(String),
    Number(i64),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WebhookSection {
    kind: Kind,
    url_env: String,
    secret_env: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            owner: None,
            max_turns: 4,
            daily_tokens: 2_000_000,
            guest_megabytes: 100,
            telegram: None,
            matrix: None,
            feishu: None,
            webhooks: BTreeMap::new(),
            chats: BTreeMap::new(),
            variables: BTreeMap::new(),
        }
    }
}

impl Settings {
    /// Reads `file`, or else `channels.toml` in `home` if there is one. From now on, no tool can
    /// touch that file, and the secrets that it names are hidden wherever they turn up.
    pub fn load(file: Option<&Path>, home: &Path) -> Result<Self> {
        let path = file.map_or_else(|| home.join("channels.toml"), Path::to_owned);
        secrets::own_files::protect_file(&path); // or an agent could put a stranger on its own list
        let mut settings = match file.is_some() || path.exists() {
            true => Self::read(&path).with_context(|| format!("cannot use {}", path.display()))?,
            false => Self::default(),
        };
        let hooks = settings.webhooks.values();
        let named = hooks.flat_map(|it| [Some(it.url_env.as_str()), it.secret_env.as_deref()]);
        let names: Vec<&str> = named
            .flatten()
            .chain(TOKENS)
            .chain(["FEISHU_APP_ID"])
            .collect();
        settings.variables = secrets::own_variables(&names, home)?;
        for (_, value) in settings
            .variables
            .iter()
            .filter(|(name, _)| *name != "FEISHU_APP_ID")
        {
            hide(value);
        }
        Ok(settings)
    }

    /// Whether the sender of `message` is listed.
    pub fn allows(&self, message: &Incoming) -> bool {
        self.lists(&message.chat.platform, &message.sender)
    }

    /// Whether this is the owner's direct chat, or one in the browser.
    pub fn is_owners(&self, chat: &Chat) -> bool {
        let person = chat
            .person
            .as_ref()
            .map(|id| format!("{}:{id}", chat.platform));
        chat.platform == BROWSER || person.is_some() && person == self.owner
    }

    /// Whether the owner has sent `message`, in whatever chat.
    pub fn is_from_owner(&self, message: &Incoming) -> bool {
        let person = format!("{}:{}", message.chat.platform, message.sender);
        message.chat.platform == BROWSER || self.owner == Some(person)
    }

    /// The groups that can be posted to, by name. Fails if the address of one is not set.
    pub(crate) fn webhooks(&self) -> Result<BTreeMap<String, Webhook>> {
        let mut webhooks = BTreeMap::new();
        for (name, section) in &self.webhooks {
            let webhook = self
                .webhook(section)
                .with_context(|| format!("in [webhooks.{name}]"))?;
            webhooks.insert(name.clone(), webhook);
        }
        Ok(webhooks)
    }

    pub(crate) fn variable(&self, name: &str) -> Result<&str> {
        let value = self.variables.get(name).with_context(|| {
            format!("{name} is not set: put it in the environment, or in AGENT_HOME's .env")
        })?;
        let is_plain = value.chars().all(|c| c.is_ascii_graphic());
        ensure!(
            is_plain,
            "{name} has a space or an unusual character in it: copy it again"
        );
        Ok(value)
    }

    /// What is likely to be a mistake, and is safe to go on with.
    pub(crate) fn warning(&self) -> Option<String> {
        let (platform, id) = self.owner.as_ref()?.split_once(':')?;
        let cure = format!("add \"{id}\" to `allow` under [{platform}]");
        (!self.lists(platform, id))
            .then(|| format!("the owner is not listed, so is ignored: {cure}"))
    }

    fn read(path: &Path) -> Result<Self> {
        let text = workspace_files::read_text(path, MAX_FILE_BYTES)?;
        // Not toml's own report: it quotes the line, and people do paste tokens here.
        let mut settings: Self = toml::from_str(&text).or_else(|error: toml::de::Error| {
            let before = text
                .get(..error.span().map_or(0, |it| it.start))
                .unwrap_or_default();
            let has_lookalikes = text.contains(['“', '”', '\u{a0}', '\u{3000}']);
            let hint = if has_lookalikes {
                ". Use straight quotation marks and plain spaces"
            } else {
                ""
            };
            bail!(
                "line {}: {}{hint}",
                before.split('\n').count(),
                error.message()
            )
        })?;
        ensure!(
            (1..=1000).contains(&settings.max_turns),
            "`max_turns` must be from 1 to 1000"
        );
        if let Some(owner) = &mut settings.owner {
            let (platform, id) = owner.split_once(':').unwrap_or_default();
            let is_known = ["telegram", "matrix", "feishu"].contains(&platform.trim());
            ensure!(
                is_known,
                "`owner` must be a platform and an id, as in \"telegram:100\""
            );
            *owner = format!("{}:{}", platform.trim(), id.trim());
        }
        for (name, hook) in &settings.webhooks {
            let is_a_name = |it: &String| it.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            ensure!(
                is_a_name(&hook.url_env) && hook.secret_env.iter().all(is_a_name),
                "[webhooks.{name}] takes the names of variables, such as TEAM_WEBHOOK. Put their \
                 values in AGENT_HOME's .env"
            );
        }
        for (name, address) in &settings.chats {
            settings
                .chat_at(address)
                .with_context(|| format!("bad `{name}` under [chats]"))?;
            ensure!(
                !settings.webhooks.contains_key(name),
                "a chat and a webhook are both called `{name}`: rename one"
            );
        }
        Ok(settings)
    }

    /// Reads a chat as the gateway's log writes it, such as `telegram:-100123`, or `telegram:-100123/7`
    /// for one of its topics.
    pub(crate) fn chat_at(&self, address: &str) -> Result<Chat> {
        let (platform, rest) = address.split_once(':').unwrap_or_default();
        let platform = platform.trim();
        // The log adds the person to a direct chat's name.
        let rest = rest.split(" with ").next().unwrap_or_default().trim();
        let (id, thread) = rest
            .split_once('/')
            .map_or((rest, None), |(id, thread)| (id, Some(thread)));
        let (is_set_up, is_an_id) = match platform {
            "telegram" => (self.telegram.is_some(), id.parse::<i64>().is_ok()),
            "matrix" => (self.matrix.is_some(), id.starts_with('!')),
            "feishu" => (self.feishu.is_some(), id.starts_with("oc_")),
            _ => (false, false),
        };
        ensure!(
            is_an_id && !rest.contains(char::is_whitespace),
            "give a platform and a chat's id, as in \"telegram:-100123\", \"matrix:!abc:example.org\" or \"feishu:oc_123\""
        );
        ensure!(is_set_up, "it needs a [{platform}] section");
        Ok(Chat {
            platform: platform.into(),
            id: id.into(),
            thread: thread.map(Into::into),
            person: None,
        })
    }

    fn lists(&self, platform: &str, id: &str) -> bool {
        let section = match platform {
            "telegram" => &self.telegram,
            "matrix" => &self.matrix,
            "feishu" => &self.feishu,
            _ => return platform == BROWSER && id == BROWSER_USER,
        };
        section
            .as_ref()
            .is_some_and(|it| it.allowed().any(|listed| listed == id))
    }

    fn webhook(&self, section: &WebhookSection) -> Result<Webhook> {
        let url = parse_url(self.variable(&section.url_env)?);
        let url = url.with_context(|| format!("{} is not a webhook's address", section.url_env))?;
        let secret = section
            .secret_env
            .as_ref()
            .map(|name| self.variable(name))
            .transpose()?;
        Webhook::new(section.kind, url, secret)
    }
}

impl Section {
    pub fn url(&self, default: Option<&str>) -> Result<Url> {
        let url = self
            .url
            .as_deref()
            .or(default)
            .context("give the server's `url`")?;
        parse_url(url).context("bad `url`")
    }

    pub fn allowed(&self) -> impl Iterator<Item = String> {
        self.allow.iter().map(|id| match id {
            Id::Text(text) => text.trim().to_owned(),
            Id::Number(number) => number.to_string(),
        })
    }
}

fn parse_url(text: &str) -> Result<Url> {
    let url = Url::parse(text.trim())
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    url.context("it must start with https:// or http://")
}

/// Of an address, a server may repeat the key alone: a value in the query, or the path's last part.
fn hide(value: &str) {
    redaction::register(value);
    let Ok(url) = parse_url(value) else { return };
    redaction::register(url.as_str());
    url.query_pairs()
        .for_each(|(_, key)| redaction::register(&key));
    url.path()
        .trim_end_matches('/')
        .rsplit('/')
        .take(1)
        .for_each(redaction::register);
}
