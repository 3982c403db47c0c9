//! What a chat platform has to do.

use crate::{Chat, Incoming};
use database::Db;
use std::time::Duration;

/// Where a platform gives its messages.
#[derive(Clone, Copy)]
pub struct Inbox<'a> {
    pub db: &'a Db,
    /// It stores the message, on this thread.
    pub store: &'a dyn Fn(Incoming) -> anyhow::Result<()>,
}

impl Inbox<'_> {
    /// `Ok` means that the message is stored, or unwanted: either way the platform may forget it.
    pub async fn take(&self, message: Incoming) -> anyhow::Result<()> {
        self.db.until_writable().await?;
        (self.store)(message)
    }
}

/// Tells whoever runs the program something, in a line.
pub type Log = fn(&str);

#[async_trait::async_trait(?Send)]
pub trait Platform {
    /// As in [`Chat::platform`].
    fn name(&self) -> &'static str;
    /// Waits for messages, gives each to `inbox`, and only then acknowledges it. This is called
    /// again whenever it returns, after a pause if it has failed.
    async fn receive(&self, inbox: Inbox<'_>) -> Result<(), Failure>;
    /// `text` as the messages that the platform will take.
    fn split<'a>(&self, text: &'a str) -> Vec<&'a str>;
    /// Sends one of those, as plain text. `key` is the same on every try, so a platform that can
    /// recognise a repeat is able to drop it.
    async fn send(&self, chat: &Chat, text: &str, key: &str) -> Result<(), Failure>;
    /// The same for a file.
    async fn send_file(
        &self,
        chat: &Chat,
        name: &str,
        bytes: &[u8],
        key: &str,
    ) -> Result<(), Failure>;

    /// Whether the platform does recognise a repeat by its key.
    fn drops_repeats(&self) -> bool {
        true
    }

    /// Fetches the file that a message has named by this `id`.
    async fn download(&self, id: &str) -> Result<Vec<u8>, Failure>;

    /// Shows "typing" for about five seconds, where there is such a thing.
    async fn show_typing(&self, _chat: &Chat) {}
}

/// Each says what went wrong and, where there is one, the cure. Neither holds a secret.
#[derive(Debug)]
pub enum Failure {
    /// Trying again may work. The platform may have said how long to wait first.
    ForNow(String, Option<Duration>),
    /// The platform has refused, and would refuse again.
    Refused(String),
}

/// Whatever is not a refusal, such as a full disk, may pass.
impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Self {
        Self::ForNow(format!("{error:#}"), None)
    }
}

/// The pause after this many `failures` in a row: what was `asked` for, or else 1, 2, 4 … 60 seconds.
pub fn pause(failures: u32, asked: Option<Duration>) -> Duration {
    let ours = Duration::from_secs(2u64.pow(failures.clamp(1, 7) - 1).min(60));
    // Neither a wait of nothing nor one of years is to be believed.
    asked.map_or(ours, |it| {
        it.clamp(Duration::from_millis(100), Duration::from_secs(24 * 3600))
    })
}
