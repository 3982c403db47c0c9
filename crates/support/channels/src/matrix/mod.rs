//! Matrix, in rooms that are not encrypted. A *sync* is a long poll: it takes a *cursor*, and gives
//! what has happened since, room by room, and the next cursor. The server deletes nothing, so we
//! acknowledge a message by storing that cursor.
//!
//! * `api`: the requests. `media` has those that carry a file.
//! * `store`: what has to outlast a restart.
//! * `invites`: which rooms we join.
//! * `room`: what is done with one room's news. It asks `timeline` which events are new, `members`
//!   whether the room is a direct chat, and `message` what an event says.

mod api;
mod invites;
mod media;
mod members;
mod message;
mod room;
mod store;
#[cfg(test)]
mod tests;
mod timeline;

use crate::platform::{Failure, Inbox, Log, Platform};
use crate::{Chat, split::split};
use api::Api;
use database::Db;
use members::Members;
use serde_json::Value;
use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::time::Duration;
use store::Store;
use url::Url;

const POLL: Duration = Duration::from_secs(30);
/// Of a text as JSON. A whole event may have 64 KiB, with all that the server adds to it.
const MAX_BYTES: usize = 32 * 1024;
const WITHHELD: &str =
    "I have withheld a reply that was meant for a direct chat, as this room has gained a member.";

pub struct Matrix {
    api: Api,
    allowed: Vec<String>,
    db: Db,
    account: OnceCell<Account>,
    has_synced: Cell<bool>,
    /// By room, how often it has kept the cursor where it is now.
    setbacks: RefCell<HashMap<String, u32>>,
    log: Log,
}

struct Account {
    /// Such as `@bot:example.org`.
    id: String,
    store: Store,
}

#[async_trait::async_trait(?Send)]
impl Platform for Matrix {
    fn name(&self) -> &'static str {
        "matrix"
    }

    async fn receive(&self, inbox: Inbox<'_>) -> Result<(), Failure> {
        let bot = self.account().await?;
        let next_join = self.accept_invites(bot).await?;
        // The first sync does not wait, so that the log soon says whether all is well.
        let wait = if self.has_synced.get() {
            next_join.min(POLL)
        } else {
            Duration::ZERO
        };
        let batch = self.sync(bot, wait).await?;

        self.db.until_writable().await?;
        self.note_invites(bot, &batch)?;
        self.read_rooms(bot, &batch, inbox).await?; // if this fails, the batch comes again
        self.db.until_writable().await?;
        bot.store
            .advance(&batch.next, batch.rooms("join").map(|(room, _)| room))?;
        self.setbacks.borrow_mut().clear();
        if !self.has_synced.replace(true) {
            (self.log)(&format!("matrix: connected as {}", bot.id));
        }
        Ok(())
    }

    fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        split(text, MAX_BYTES, bytes_in_json)
    }

    async fn send(&self, chat: &Chat, text: &str, key: &str) -> Result<(), Failure> {
        let is_overheard = self.is_overheard(chat).await?;
        let text = if is_overheard { WITHHELD } else { text };
        self.api
            .send(&chat.id, chat.thread.as_deref(), text, key)
            .await?;
        if is_overheard {
            (self.log)(&format!(
                "{chat}: a reply is withheld: the room has gained a member"
            ));
        }
        Ok(())
    }

    async fn send_file(
        &self,
        chat: &Chat,
        name: &str,
        bytes: &[u8],
        key: &str,
    ) -> Result<(), Failure> {
        if self.is_overheard(chat).await? {
            return self.send(chat, WITHHELD, key).await;
        }
        let content = self.api.upload(name, bytes).await?;
        self.api
            .send_content(&chat.id, chat.thread.as_deref(), content, key)
            .await
    }

    async fn download(&self, id: &str) -> Result<Vec<u8>, Failure> {
        self.api.download(id).await
    }

    async fn show_typing(&self, chat: &Chat) {
        if let Some(bot) = self.account.get() {
            _ = self.api.show_typing(&chat.id, &bot.id).await;
        }
    }
}

impl Matrix {
    /// Only an invite from one of the `allowed` is accepted.
    pub fn new(
        url: &Url,
        token: &str,
        allowed: Vec<String>,
        db: &Db,
        log: Log,
    ) -> anyhow::Result<Self> {
        Store::prepare(db)?;
        let api = Api::new(url, token)?;
        Ok(Self {
            api,
            allowed,
            db: db.clone(),
            account: Default::default(),
            has_synced: Default::default(),
            setbacks: Default::default(),
            log,
        })
    }

    async fn account(&self) -> Result<&Account, Failure> {
        if let Some(account) = self.account.get() {
            return Ok(account);
        }
        let id = self.api.who_am_i().await?;
        let store = Store::of(&self.db, &self.api.server(), &id);
        Ok(self.account.get_or_init(|| Account { id, store }))
    }

    async fn sync(&self, bot: &Account, wait: Duration) -> Result<Batch, Failure> {
        if let Some(since) = bot.store.cursor()? {
            match self.api.sync(Some(&since), wait).await {
                Err(Failure::Refused(problem)) => (self.log)(&format!(
                    "matrix: cannot go on from where we stopped ({problem}). Starting afresh: \
                     what was written in between has to be sent again"
                )),
                synced => return synced,
            }
        }
        self.api.sync(None, Duration::ZERO).await
    }

    /// Whether a direct chat has become a group. A reply can come long after its question.
    async fn is_overheard(&self, chat: &Chat) -> Result<bool, Failure> {
        let Some(person) = &chat.person else {
            return Ok(false);
        };
        let bot = self.account().await?;
        let members = Members::from_events(&self.api.members(&chat.id, None).await?);
        Ok(members.has_others_than(&bot.id, person))
    }

    fn allows(&self, user: &str) -> bool {
        self.allowed.iter().any(|listed| listed == user)
    }
}

/// The answer to one sync.
struct Batch {
    /// `None` for the first sync ever, in which all is old.
    since: Option<String>,
    next: String,
    rooms: Value,
}

impl Batch {
    /// The id and the news of each room in a `section`: `invite`, `join` or `leave`.
    fn rooms(&self, section: &str) -> impl Iterator<Item = (&str, &Value)> {
        let rooms = self.rooms[section].as_object().into_iter().flatten();
        rooms
            .map(|(id, news)| (id.as_str(), news))
            .filter(|(id, _)| is_id('!', id))
    }
}

/// Ids come from other people's servers, and end up in our logs, addresses and keys. The `sign`
/// is `!` for a room, `@` for a user and `$` for an event.
fn is_id(sign: char, text: &str) -> bool {
    text.starts_with(sign) && text.len() <= 255 && text.chars().all(|c| c.is_ascii_graphic())
}

/// Empty for what is not a list.
fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn bytes_in_json(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' => 2,
        '\0'..' ' => 6, // as in \u001b
        _ => c.len_utf8(),
    }
}
