//! A webhook or a chat that the settings name, for posting to.
//!
//! A post does not go through the outbox. Whoever posts must learn whether it has arrived, and may be at
//! a terminal, with no gateway running.

use crate::platform::{Failure, Platform, pause};
use crate::webhook::Webhook;
use crate::{Chat, File};
use anyhow::{Context, Result, anyhow, bail, ensure};
use std::rc::Rc;
use std::time::Duration;
use text::redaction::redact;

const MAX_PARTS: usize = 10;
const MAX_TRIES: u32 = 4;
/// Someone is waiting for the result, so a platform that asks for longer is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

#[derive(Clone)]
pub struct Destination(Way);

#[derive(Clone)]
enum Way {
    Webhook(Webhook),
    Chat(Rc<dyn Platform>, Chat),
}

impl Destination {
    pub(crate) fn webhook(webhook: Webhook) -> Self {
        Self(Way::Webhook(webhook))
    }

    pub(crate) fn chat(platform: Rc<dyn Platform>, chat: Chat) -> Self {
        Self(Way::Chat(platform, chat))
    }

    /// Fails, and says what to use instead, if no file can be posted here.
    pub fn check_takes_files(&self) -> Result<()> {
        match &self.0 {
            Way::Webhook(webhook) => webhook.check_takes_files(),
            Way::Chat(..) => Ok(()),
        }
    }

    /// Refuses what `post` would refuse, before anyone is asked to approve it.
    pub fn check(&self, text: &str, file: Option<&File>) -> Result<()> {
        if file.is_some() {
            self.check_takes_files()?;
        }
        if text.trim().is_empty() {
            ensure!(
                file.is_some(),
                "the text is blank: write what the group should read"
            );
            return Ok(());
        }
        let parts = match &self.0 {
            Way::Webhook(webhook) => return webhook.check(text),
            Way::Chat(platform, _) => platform.split(text).len(),
        };
        ensure!(
            parts <= MAX_PARTS,
            "the text would take {parts} messages, and the limit is {MAX_PARTS}: shorten it"
        );
        Ok(())
    }

    /// Posts the text, and then the file. An error says how much of that has arrived.
    pub async fn post(&self, text: &str, file: Option<&File>) -> Result<()> {
        self.check(text, file)?;
        let has_text = !text.trim().is_empty();
        if has_text {
            self.post_text(text).await?;
        }
        let Some(file) = file else { return Ok(()) };
        let posted = match &self.0 {
            Way::Webhook(webhook) => webhook.post_file(file).await,
            Way::Chat(platform, chat) => {
                let send = async |key: &str| {
                    platform
                        .send_file(chat, file.name(), &file.bytes, key)
                        .await
                };
                with_retries(platform.as_ref(), send).await
            }
        };
        if has_text {
            return posted
                .context("the text was posted, so do not send that again, but the file failed");
        }
        posted
    }

    async fn post_text(&self, text: &str) -> Result<()> {
        let (platform, chat) = match &self.0 {
            Way::Webhook(webhook) => return webhook.post(text).await,
            Way::Chat(platform, chat) => (platform, chat),
        };
        let text = redact(text);
        for (posted, part) in platform.split(&text).into_iter().enumerate() {
            let send = async |key: &str| platform.send(chat, part, key).await;
            with_retries(platform.as_ref(), send).await.map_err(|error| match posted {
                0 => error,
                _ => anyhow!("the first {posted} parts were posted, so do not send those again. Then: {error}"),
            })?;
        }
        Ok(())
    }
}

/// Calls `send` with one key until it works. It is called again only if that can't post twice.
async fn with_retries(
    platform: &dyn Platform,
    send: impl AsyncFn(&str) -> Result<(), Failure>,
) -> Result<()> {
    let key = crate::random::new_token()?;
    let mut tries = 0;
    loop {
        tries += 1;
        let (problem, asked) = match send(&key).await {
            Ok(()) => return Ok(()),
            Err(Failure::Refused(problem)) => bail!("{} refused it: {problem}", platform.name()),
            Err(Failure::ForNow(problem, asked)) => (problem, asked),
        };
        let wait = pause(tries, asked);
        let is_safe = platform.drops_repeats() || asked.is_some();
        if !is_safe || tries == MAX_TRIES || wait > LONGEST_WAIT {
            bail!(
                "{problem}. It may have arrived: have someone look in the chat before it is sent again"
            );
        }
        tokio::time::sleep(wait).await;
    }
}
