//! Telegram, by long polling: we ask for news, and the server holds the request until it has some.

mod message;
mod upgrades;

use crate::multipart::{self, Upload, with_file};
use crate::platform::{Failure, Inbox, Log, Platform};
use crate::{Chat, Incoming, http, split::split};
use database::Db;
use serde_json::{Value, json};
use std::cell::{Cell, OnceCell, RefCell};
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
    /// The same, for downloads.
    file_url: String,
    /// The latest album that was addressed to the bot.
    album: RefCell<Option<String>>,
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
        let updates = updates.as_array().cloned().unwrap_or_default();
        for (at, update) in updates.iter().enumerate() {
            self.note_album(&updates[at..], bot);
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
        in_topic_or_chat(chat, async |chat| self.send_text(chat, text).await).await
    }

    async fn send_file(
        &self,
        chat: &Chat,
        name: &str,
        bytes: &[u8],
        _key: &str,
    ) -> Result<(), Failure> {
        in_topic_or_chat(chat, async |chat| {
            self.send_document(chat, name, bytes).await
        })
        .await
    }

    fn drops_repeats(&self) -> bool {
        false
    }

    async fn download(&self, id: &str) -> Result<Vec<u8>, Failure> {
        let file = self.call("getFile", &json!({"file_id": id})).await?;
        let Some(path) = file["file_path"].as_str() else {
            return Err(Failure::Refused("Telegram does not offer it".into()));
        };
        let request = self
            .client
            .get(format!("{}/{path}", self.file_url))
            .timeout(multipart::PATIENCE);
        http::read_file(request.send().await.map_err(http::unreachable)?, why).await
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
        let server = url.as_str().trim_end_matches('/');
        let upgrades = Upgrades::open(db)?;
        Ok(Self {
            client,
            url: format!("{server}/bot{token}"),
            file_url: format!("{server}/file/bot{token}"),
            album: RefCell::default(),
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
        let Some(mut incoming) = chat.and_then(|chat| message::read(update, chat, message, bot))
        else {
            return Ok(None);
        };
        if let Some(album) = message["media_group_id"].as_str() {
            incoming.is_addressed |= self.album.borrow().as_deref() == Some(album);
        }
        Ok(Some(incoming))
    }

    /// Each file of an album is a message, and only one has the caption that mentions us. For documents
    /// that is often the last. So if the first of `updates` is in an album, this looks at the rest of it.
    fn note_album(&self, updates: &[Value], bot: &Bot) {
        let Some(album) = updates[0]["message"]["media_group_id"].as_str() else {
            return;
        };
        let messages = updates.iter().map(|update| &update["message"]);
        let is_addressed = messages
            .filter(|message| message["media_group_id"] == album)
            .filter_map(|message| message::read(0, 0, message, bot))
            .any(|incoming| incoming.is_addressed);
        if is_addressed {
            self.album.replace(Some(album.into()));
        }
    }

    async fn send_text(&self, chat: &Chat, text: &str) -> Result<(), Failure> {
        let mut message = self.address(chat)?;
        message["text"] = text.into(); // with no `parse_mode`, it is only text
        // A preview would have Telegram fetch an address that the model wrote.
        message["link_preview_options"] = json!({"is_disabled": true});
        self.call("sendMessage", &message).await?;
        Ok(())
    }

    /// A picture goes as a document too, since Telegram would compress a photo.
    async fn send_document(&self, chat: &Chat, name: &str, bytes: &[u8]) -> Result<(), Failure> {
        let address = self.address(chat)?;
        let chat_id = address["chat_id"].to_string();
        let mut fields = vec![("chat_id", chat_id.as_str())];
        fields.extend(
            chat.thread
                .as_deref()
                .map(|topic| ("message_thread_id", topic)),
        );
        let request = self.client.post(format!("{}/sendDocument", self.url));
        let request = with_file(
            request,
            &fields,
            Upload {
                field: "document",
                name,
                bytes,
            },
        );
        self.result_of(request, &address).await?;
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
        self.result_of(
            http::with_json(request, arguments).timeout(patience),
            arguments,
        )
        .await
    }

    async fn result_of(
        &self,
        request: reqwest::RequestBuilder,
        arguments: &Value,
    ) -> Result<Value, Failure> {
        let mut answer = http::exchange(request).await?;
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

/// The same people read the chat itself, so a reply that has lost its topic goes there.
async fn in_topic_or_chat(
    chat: &Chat,
    send: impl AsyncFn(&Chat) -> Result<(), Failure>,
) -> Result<(), Failure> {
    match send(chat).await {
        Err(Failure::Refused(why)) if TOPIC_IS_GONE.iter().any(|it| why.contains(it)) => {
            send(&Chat {
                thread: None,
                ..chat.clone()
            })
            .await
        }
        sent => sent,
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
