//! Limits on tokens and on disk space. Use is counted by *account*. Each guest has one account,
//! which also pays for that guest's jobs. Each of the owner's jobs has an account of its own. A
//! message that the owner sends in person is charged to no account.

use super::queue::Queue;
use super::shared::Shared;
use crate::quota::Quota;
use crate::store::Store;
use crate::store::inbox::InboxItem;
use anyhow::{Result, ensure};
use workspace_files::resources::disk_use;
use workspace_files::{Change, Workspace};

const MEGABYTE: u64 = 1_000_000;
/// The most that a guest chat's stored sessions may take together. There is a limit because
/// resuming a session reads all of it.
const MAX_SESSION_MEGABYTES: u64 = 20;
/// The files in these folders are read again for many commands, so a guest must keep them small.
const SETTINGS_FOLDERS: [&str; 2] = [".agents", ".claude"];
/// The most that the `SETTINGS_FOLDERS` of one chat may hold together.
const MAX_SETTINGS_BYTES: u64 = MEGABYTE / 2;

/// In a group, each turn is charged to whoever began it.
#[async_trait::async_trait(?Send)]
impl Quota for Queue {
    fn check_tokens(&self) -> Result<()> {
        match self.account() {
            Some(account) => self.shared.check_daily_tokens(&account),
            None => Ok(()),
        }
    }

    fn charge_tokens(&self, tokens: usize) {
        if let Some(account) = self.account() {
            let mut unsaved = self.shared.unsaved_tokens.borrow_mut();
            let sum = unsaved.entry(account).or_default();
            *sum = sum.saturating_add(tokens);
        }
    }

    async fn check_disk(&self, change: &Change) -> Result<()> {
        // A change that adds no bytes is always allowed, so that a guest can make room.
        let Some(account) = self.guests_account().filter(|_| change.growth() > 0) else {
            return Ok(());
        };
        check_settings_folders(change).await?;
        ensure!(
            self.shared
                .has_room(account, change.workspace(), change.growth())
                .await?,
            "not written: the user's files would pass their limit of {} MB. Tell them. They \
             can have files emptied, or ask the owner to raise `guest_megabytes`.",
            self.shared.settings.guest_megabytes
        );
        Ok(())
    }
}

impl Queue {
    /// Fails if the sender has no room in `workspace` for a file of this many `bytes`.
    pub async fn check_room(&self, workspace: &Workspace, bytes: u64) -> Result<()> {
        let Some(account) = self.guests_account() else {
            return Ok(());
        };
        ensure!(
            self.shared.has_room(account, workspace, bytes).await?,
            "your files would pass their limit of {} MB. The owner can remove some, or raise `guest_megabytes`",
            self.shared.settings.guest_megabytes
        );
        Ok(())
    }

    /// The account whose share of the disk the running turn uses. The owner's own folders have no limit.
    fn guests_account(&self) -> Option<String> {
        self.account().filter(|_| !self.is_owner_chat())
    }
}

impl Shared {
    /// The name of the account that pays for `item`. It is `None` if the owner sent it in person.
    pub fn account(&self, item: &InboxItem) -> Option<String> {
        let message = &item.message;
        if self.settings.is_from_owner(message) {
            return item.job.as_ref().map(|job| job.name());
        }
        Some(format!("{}:{}", message.chat.platform, message.sender))
    }

    /// Fails if `account` has used all of today's tokens. The tokens of running turns count too.
    pub fn check_daily_tokens(&self, account: &str) -> Result<()> {
        let limit = self.settings.daily_tokens;
        let unsaved = self
            .unsaved_tokens
            .borrow()
            .get(account)
            .copied()
            .unwrap_or(0);
        ensure!(
            self.store.tokens_today(account)?.saturating_add(unsaved) < limit,
            "The daily limit of {limit} tokens is used up. It starts afresh at midnight \
             (UTC{}), and the owner can raise `daily_tokens`.",
            jiff::ZonedDateTime::now().strftime("%:z")
        );
        Ok(())
    }

    /// Whether a guest may add this many `bytes` to `workspace`. A guest can start any number of
    /// groups, each with its own folder, so all the folders that they have written in count.
    async fn has_room(&self, account: String, workspace: &Workspace, bytes: u64) -> Result<bool> {
        let folder = workspace.root().to_string_lossy().into_owned();
        let folders = self
            .store
            .run(move |store| store.add_folder(&account, &folder))
            .await?;
        Ok(disk_use(folders).await? + bytes <= u64::from(self.settings.guest_megabytes) * MEGABYTE)
    }
}

/// Fails if `change` would take the `SETTINGS_FOLDERS` over their limit.
async fn check_settings_folders(change: &Change) -> Result<()> {
    let root = change.workspace().root();
    let path = change.path().to_lowercase();
    if SETTINGS_FOLDERS
        .iter()
        .any(|folder| path.starts_with(folder))
    {
        let used = disk_use(SETTINGS_FOLDERS.map(|folder| root.join(folder)).into()).await?;
        ensure!(
            used + change.growth() <= MAX_SETTINGS_BYTES,
            "not written: .agents and .claude may hold {} kB in this chat.",
            MAX_SETTINGS_BYTES / 1000
        );
    }
    Ok(())
}

/// Fails if a guest chat's sessions have reached their size limit. `store` must be that chat's.
pub async fn check_sessions(store: &Store) -> Result<()> {
    let bytes = store.run(|store| store.message_bytes()).await?;
    ensure!(
        (bytes as u64) < MAX_SESSION_MEGABYTES * MEGABYTE,
        "This chat's sessions have reached their limit of {MAX_SESSION_MEGABYTES} MB. /sessions \
         lists them, and /delete makes room."
    );
    Ok(())
}
