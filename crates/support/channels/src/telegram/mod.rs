//! Telegram, by long polling: we ask for news, and the server holds the request until it has some.

mod message;
mod upgrades;

use crate::platform::{Failure, Inbox, Log, Platform};
use crate::{Chat, Incoming, http, split::split};
use database::Db;
use serde_json::{Value, json};
use std::cell::{Cell, OnceCell};
use std::time::Duration;
use text::one_line;
use upgrades::Upgrades;
use url::Url;

const POLL_SECONDS: u64 = 30;
/// In UTF-16 units.
const MAX_LENGTH: usize = 4096;
/// Telegram has no codes for these, only words in the description of a 400.
const TOPIC_IS_GONE: [&str; 3] = ["message thread not found", "TOPIC_DELETED", "TOPIC_CLOSED"];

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
            let Some(number) = update["update_id"].as_i64() else {
                continue;
            };
            if let Some(message) = self.read(number, &update["message"], bot)? {
                inbox.take(message).await?; // if this fails, the offset stays, and the update comes again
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
        match self.send_text(chat, text).await {
            // The same people read the chat itself, so a reply that has lost its topic goes there.
            Err(Failure::Refused(why)) if TOPIC_IS_GONE.iter().any(|it| why.contains(it)) => {
                self.send_text(
                    &Chat {
                        thread: None,
                        ..chat.clone()
                    },
                    text,
                )
                .await
            }
            sent => sent,
        }
    }

    async fn show_typing(&self, chat: &Chat) {
        let Ok(mut action) = self.address(chat) else {
            return;
        };
        action["action"] = "typing".into();
        _ = self.call("sendChatAction", &action).await;
    }
}

impl Telegram {
    pub fn new(url: &Url, token: &str, db: &Db, log: Log) -> anyhow::Result<Self> {
        let client = http::client_for(url)?;
        let url = format!("{}/bot{token}", url.as_str().trim_end_matches('/'));
        let upgrades = Upgrades::open(db)?;
        Ok(Self {
            client,
            url,
            bot: OnceCell::new(),
            offset: Cell::new(0),
            upgrades,
            log,
        })
    }

    async fn bot(&self) -> Result<&Bot, Failure> {
        if let Some(bot) = self.bot.get() {
            return Ok(bot);
        }
        let me = self.call("getMe", &json!({})).await?;
        let mention = format!("@{}", me["username"].as_str().unwrap_or("bot"));
        (self.log)(&format!("telegram: connected as {mention}"));
        let id = me["id"].as_i64().unwrap_or_default();
        Ok(self.bot.get_or_init(|| Bot {
            id,
            mention: mention.to_ascii_lowercase(),
        }))
    }

    fn read(&self, update: i64, message: &Value, bot: &Bot) -> anyhow::Result<Option<Incoming>> {
        let chat = self.upgrades.first_id(message)?;
        Ok(chat.and_then(|chat| message::read(update, chat, message, bot)))
    }

    async fn send_text(&self, chat: &Chat, text: &str) -> Result<(), Failure> {
        let mut message = self.address(chat)?;
        message["text"] = text.into(); // with no `parse_mode`, it is only text
        // A preview would have Telegram fetch an address that the model wrote.
        message["link_preview_options"] = json!({"is_disabled": true});
        self.call("sendMessage", &message).await?;
        Ok(())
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
        if answer.body["ok"] == true {
            Ok(answer.body["result"].take())
        } else {
            Err(why(&answer))
        }
    }
}

fn why(answer: &http::Answer) -> Failure {
    let Some(description) = answer.body["description"].as_str() else {
        return answer.failure();
    };
    let problem = one_line(description, 200);
    let wait = answer.body["parameters"]["retry_after"]
        .as_u64()
        .map(Duration::from_secs);
    let cure = match answer.body["error_code"]
        .as_u64()
        .unwrap_or(answer.status.into())
    {
        429 | 500.. => return Failure::ForNow(problem, wait),
        // A reply can wait until the token has been put right.
        401 | 404 => "Check TELEGRAM_BOT_TOKEN against what @BotFather gave you",
        409 if problem.contains("webhook") => "Remove it with the Bot API's deleteWebhook",
        409 => "Stop the other program that uses this token",
        _ => return Failure::Refused(problem),
    };
    Failure::ForNow(format!("{problem}. {cure}"), None)
}
