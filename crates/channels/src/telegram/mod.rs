//! Telegram, by long polling: we ask for news, and the server holds the request until it has some.

mod upgrades;

use crate::platform::{Failure, Inbox, Log, Platform};
use crate::{Chat, Incoming, http, split::split};
use common::host::db::Db;
use common::text::one_line;
use serde_json::{Value, json};
use std::cell::{Cell, OnceCell};
use std::time::Duration;
use upgrades::Upgrades;
use url::Url;

const POLL_SECONDS: u64 = 30;
/// In UTF-16 units.
const MAX_LENGTH: usize = 4096;

pub struct Telegram {
    client: reqwest::Client,
    /// It ends in the token.
    url: String,
    bot: OnceCell<Bot>,
    /// The first update that we have not stored.
    offset: Cell<i64>,
    upgrades: Upgrades,
    log: Log,
}

struct Bot {
    id: i64,
    /// In small letters, with its `@`.
    mention: String,
}

#[async_trait::async_trait(?Send)]
impl Platform for Telegram {
    fn name(&self) -> &'static str {
        "telegram"
    }

    async fn receive(&self, inbox: Inbox<'_>) -> Result<(), Failure> {
        let bot = self.bot().await?;
        // The offset is the acknowledgement: Telegram deletes every update before it.
        let offset = self.offset.get();
        let ask =
            json!({"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": ["message"]});
        let updates = self.call("getUpdates", &ask).await?;
        for update in updates.as_array().into_iter().flatten() {
            let Some(number) = update["update_id"].as_i64() else { continue };
            if let Some(message) = self.read(number, &update["message"], bot)? {
                inbox(message)?; // if this fails, the offset stays, and the update comes again
            }
            self.offset.set(number.saturating_add(1));
        }
        Ok(())
    }

    fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        split(text, MAX_LENGTH, char::len_utf16)
    }

    /// Telegram has no use for the key, so a crash just after sending makes a message come twice.
    async fn send(&self, chat: &Chat, text: &str, _key: &str) -> Result<(), Failure> {
        let mut message = self.address(chat)?;
        message["text"] = text.into(); // with no `parse_mode`, it is only text
        // A preview would have Telegram fetch an address that the model wrote.
        message["link_preview_options"] = json!({"is_disabled": true});
        self.call("sendMessage", &message).await?;
        Ok(())
    }

    async fn show_typing(&self, chat: &Chat) {
        let Ok(mut action) = self.address(chat) else { return };
        action["action"] = "typing".into();
        _ = self.call("sendChatAction", &action).await;
    }
}

impl Telegram {
    pub fn new(url: &Url, token: &str, db: &Db, log: Log) -> anyhow::Result<Self> {
        let client = http::client_for(url)?;
        let url = format!("{}/bot{token}", url.as_str().trim_end_matches('/'));
        let upgrades = Upgrades::open(db)?;
        Ok(Self { client, url, bot: OnceCell::new(), offset: Cell::new(0), upgrades, log })
    }

    async fn bot(&self) -> Result<&Bot, Failure> {
        if let Some(bot) = self.bot.get() {
            return Ok(bot);
        }
        let me = self.call("getMe", &json!({})).await?;
        let mention = format!("@{}", me["username"].as_str().unwrap_or("bot"));
        (self.log)(&format!("telegram: connected as {mention}"));
        let id = me["id"].as_i64().unwrap_or_default();
        Ok(self.bot.get_or_init(|| Bot { id, mention: mention.to_ascii_lowercase() }))
    }

    fn read(&self, update: i64, message: &Value, bot: &Bot) -> anyhow::Result<Option<Incoming>> {
        let chat = self.upgrades.first_id(message)?;
        Ok(chat.and_then(|chat| read_message(update, chat, message, bot)))
    }

    fn address(&self, chat: &Chat) -> anyhow::Result<Value> {
        let mut address = json!({"chat_id": self.upgrades.current_id(chat.id.parse()?)?});
        if let Some(topic) = &chat.thread {
            address["message_thread_id"] = topic.parse::<i64>()?.into();
        }
        Ok(address)
    }

    async fn call(&self, method: &str, arguments: &Value) -> Result<Value, Failure> {
        let request = self.client.post(format!("{}/{method}", self.url));
        let patience = Duration::from_secs(POLL_SECONDS + 15);
        let mut answer =
            http::exchange(http::with_json(request, arguments).timeout(patience)).await?;
        let new_id = answer.body["parameters"]["migrate_to_chat_id"].as_i64();
        if let Some((old, new)) = arguments["chat_id"].as_i64().zip(new_id) {
            self.upgrades.note(old, new)?;
            return Err(Failure::ForNow(
                "the group has been upgraded".into(),
                Some(Duration::ZERO),
            ));
        }
        if answer.body["ok"] == true { Ok(answer.body["result"].take()) } else { Err(why(&answer)) }
    }
}

/// `None` for what is not a person's new message. An edit is not under `message` at all.
fn read_message(update: i64, chat: i64, message: &Value, bot: &Bot) -> Option<Incoming> {
    let from = &message["from"];
    // With a `sender_chat`, such as from an anonymous admin, `from` is only a placeholder.
    if from["is_bot"] == true || message["sender_chat"].is_object() {
        return None;
    }
    let sender = from["id"].as_i64()?.to_string();
    let is_direct = message["chat"]["type"] == "private";
    // A plain reply has a thread's id too.
    let topic =
        message["message_thread_id"].as_i64().filter(|_| message["is_topic_message"] == true);
    let chat = Chat {
        platform: "telegram".into(),
        id: chat.to_string(),
        thread: topic.map(|id| id.to_string()),
        person: is_direct.then(|| sender.clone()),
    };

    let words = message["text"].as_str().or(message["caption"].as_str()).unwrap_or_default();
    let unmentioned = without_mention(words, &bot.mention);
    let is_reply = message["reply_to_message"]["from"]["id"] == bot.id;
    let is_addressed = is_direct || is_reply || unmentioned.is_some();
    let text = match unmentioned.as_deref().unwrap_or(words) {
        _ if !message["text"].is_string() => None,
        "/start" => Some("/help".into()), // Telegram sends it when someone opens the chat
        text => Some(text.into()),
    };
    let name = from["first_name"].as_str().unwrap_or(&sender).to_owned();
    let id = format!("{update}:{}", message["message_id"]);
    Some(Incoming { id, chat, sender, name, text, quoted: Vec::new(), is_addressed })
}

/// `None` if `text` does not mention the bot. `@bot_two` and `me@bot` do not, and `/help@bot` does.
fn without_mention(text: &str, mention: &str) -> Option<String> {
    let in_a_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let lower = text.to_ascii_lowercase();
    let mut places = lower.match_indices(mention).map(|(at, _)| (at, at + mention.len()));
    let (start, end) = places.find(|(start, end)| {
        let (before, after) = (&text[..*start], &text[*end..]);
        let is_command = before.starts_with('/') && !before.contains(' ');
        !after.starts_with(in_a_name) && (is_command || !before.ends_with(in_a_name))
    })?;
    Some(format!("{}{}", &text[..start], &text[end..]).trim().into())
}

fn why(answer: &http::Answer) -> Failure {
    let Some(description) = answer.body["description"].as_str() else { return answer.failure() };
    let problem = one_line(description, 200);
    let wait = answer.body["parameters"]["retry_after"].as_u64().map(Duration::from_secs);
    let cure = match answer.body["error_code"].as_u64().unwrap_or(answer.status.into()) {
        429 | 500.. => return Failure::ForNow(problem, wait),
        // A reply can wait until the token has been put right.
        401 | 404 => "Check TELEGRAM_BOT_TOKEN against what @BotFather gave you",
        409 if problem.contains("webhook") => "Remove it with the Bot API's deleteWebhook",
        409 => "Stop the other program that uses this token",
        _ => return Failure::Refused(problem),
    };
    Failure::ForNow(format!("{problem}. {cure}"), None)
}
