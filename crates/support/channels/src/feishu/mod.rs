//! Feishu and Lark, by their "long connection": messages arrive over a WebSocket that we open, so
//! no public address is needed. Replies leave by ordinary requests.
//!
//! * `api`: those requests, their token, and what their errors mean.
//! * `socket`: opens the WebSocket, and keeps it alive.
//! * `frame`: what travels over it. `fragments` joins an event that comes in several frames.
//! * `event`: an event as an [`Incoming`](crate::Incoming).
//! * `quoted`: the messages that an event replies to or forwards.
//! * `markup`: keeps a text from being obeyed.

mod api;
mod event;
mod fragments;
mod frame;
pub mod markup;
mod quoted;
mod socket;
#[cfg(test)]
mod tests;

use crate::platform::{Failure, Inbox, Log, Platform};
use crate::{Chat, split::split};
use api::Api;
use fragments::Fragments;
use serde_json::{Value, json};
use socket::Socket;
use std::cell::RefCell;
use std::collections::HashSet;
use tokio::time::Instant;
use url::Url;

/// A request may have 150 KB. This leaves room for its other fields.
const MAX_BYTES: usize = 140_000;
const MAX_RECENT_THREADS: usize = 1000;

pub struct Feishu {
    api: Api,
    allowed: Vec<String>,
    /// The threads in which we have been given a message, and so have had their first one.
    recent_threads: RefCell<HashSet<String>>,
    log: Log,
}

#[async_trait::async_trait(?Send)]
impl Platform for Feishu {
    fn name(&self) -> &'static str {
        "feishu"
    }

    /// Serves one connection, until it breaks.
    async fn receive(&self, inbox: Inbox<'_>) -> Result<(), Failure> {
        // Asked for now, so that no acknowledgement waits for it. An app that is still being set
        // up has no bot yet, and must connect all the same: the console insists on it.
        let bot = self.api.bot_id().await;
        let mut socket = Socket::open(&self.api.endpoint().await?).await?;
        (self.log)("feishu: connected");
        if let Err(failure) = bot {
            self.report("the bot's id is not known yet", failure);
        }
        let mut fragments = Fragments::default();
        loop {
            let frame = socket.next_event().await?;
            let arrived = Instant::now();
            let stored = match fragments.join(&frame) {
                Ok(Some(event)) => self.store(&event, inbox).await,
                Ok(None) => continue, // only the frame that completes an event is answered
                Err(error) => Err(error.into()),
            };
            // Feishu sends the event again unless it hears 200 within three seconds.
            let code = if stored.is_ok() { 200 } else { 500 };
            if let Err(failure) = stored {
                self.report("a message is left for Feishu to send again", failure);
            }
            socket
                .send(frame.into_answer(code, arrived.elapsed()))
                .await?;
        }
    }

    fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        split(text, MAX_BYTES, size_in_request)
    }

    async fn send(&self, chat: &Chat, text: &str, key: &str) -> Result<(), Failure> {
        self.api
            .send(chat, "text", json!({"text": markup::defuse(text)}), key)
            .await
    }

    async fn send_file(
        &self,
        chat: &Chat,
        name: &str,
        bytes: &[u8],
        key: &str,
    ) -> Result<(), Failure> {
        let file_key = self.api.upload(name, bytes).await?;
        self.api
            .send(chat, "file", json!({"file_key": file_key}), key)
            .await
    }

    async fn download(&self, id: &str) -> Result<Vec<u8>, Failure> {
        self.api.download(id).await
    }
}

impl Feishu {
    /// Quoted messages are fetched only for the `allowed`.
    pub fn new(
        url: &Url,
        app_id: &str,
        app_secret: &str,
        allowed: Vec<String>,
        log: Log,
    ) -> anyhow::Result<Self> {
        let api = Api::new(url, app_id, app_secret)?;
        Ok(Self {
            api,
            allowed,
            recent_threads: RefCell::default(),
            log,
        })
    }

    async fn store(&self, event: &[u8], inbox: Inbox<'_>) -> Result<(), Failure> {
        let event: Value = serde_json::from_slice(event)
            .map_err(|error| Failure::Refused(format!("it is not JSON: {error}")))?;
        let bot = self.api.bot_id().await?;
        let Some(mut message) = event::read_message(&event, bot) else {
            return Ok(());
        };
        if !message.is_addressed || !self.allowed.contains(&message.sender) {
            return Ok(inbox.take(message).await?);
        }
        self.add_quotations(&mut message, &event["event"]["message"], bot)
            .await;
        let thread = message.chat.thread.clone();
        inbox.take(message).await?;
        let mut threads = self.recent_threads.borrow_mut();
        if threads.len() == MAX_RECENT_THREADS {
            threads.clear();
        }
        threads.extend(thread);
        Ok(())
    }

    fn report(&self, what: &str, failure: Failure) {
        let (Failure::ForNow(problem, _) | Failure::Refused(problem)) = failure;
        (self.log)(&format!("feishu: {what}: {problem}"));
    }
}

/// The most bytes that `c` can take. The text is in JSON inside a JSON string, so is escaped twice.
fn size_in_request(c: char) -> usize {
    match c {
        '"' | '\\' | '\n' | '\r' | '\t' => 4,
        '\0'..' ' => r"\\u0000".len(),
        '<' | ']' | '@' => 1 + markup::INVISIBLE_SPACE.len_utf8(),
        _ => c.len_utf8(),
    }
}
