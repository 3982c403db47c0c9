//! Limits on tokens and on disk. They are counted by account: each guest has one, which also pays
//! for their jobs, and so has each of the owner's jobs. The owner in person has no limits.

use super::shared::Shared;
use crate::store::Store;
use crate::store::inbox::Letter;
use anyhow::{Result, ensure};
use workspace_files::Change;
use workspace_files::resources::disk_use;

const MEGABYTE: u64 = 1_000_000;
/// Of a guest chat's stored sessions. Resuming one reads all of it.
const MAX_SESSION_MEGABYTES: u64 = 20;
/// These are read again for many commands, on the thread that all chats share.
pub const SETTINGS_FOLDERS: [&str; 2] = [".agents", ".claude"];
const MAX_SETTINGS_BYTES: u64 = MEGABYTE / 2;

impl Shared {
    /// `None` for the owner in person.
    pub fn account(&self, letter: &Letter) -> Option<String> {
        let message = &letter.message;
        if self.settings.is_from_owner(message) {
            return letter.job.as_ref().map(|job| job.name());
        }
        Some(format!("{}:{}", message.chat.platform, message.sender))
    }

    pub fn check_daily_tokens(&self, account: &str) -> Result<()> {
        let limit = self.settings.daily_tokens;
        let unsaved = self.unsaved_tokens.borrow().get(account).copied().unwrap_or(0);
        ensure!(
            self.store.tokens_today(account)?.saturating_add(unsaved) < limit,
            "The daily limit of {limit} tokens is used up. It starts afresh at midnight \
             (UTC{}), and the owner can raise `daily_tokens`.",
            jiff::ZonedDateTime::now().strftime("%:z")
        );
        Ok(())
    }

    /// A guest can start any number of groups, so all the folders that they write in count.
    pub async fn check_files(&self, account: &str, change: &Change) -> Result<()> {
        if change.growth() == 0 {
            return Ok(()); // this is how a guest makes room
        }
        let root = change.workspace().root();
        let path = change.path().to_lowercase();
        if SETTINGS_FOLDERS.iter().any(|folder| path.starts_with(folder)) {
            let used = disk_use(SETTINGS_FOLDERS.map(|folder| root.join(folder)).into()).await?;
            ensure!(
                used + change.growth() <= MAX_SETTINGS_BYTES,
                "not written: .agents and .claude may hold {} kB in this chat.",
                MAX_SETTINGS_BYTES / 1000
            );
        }
        let limit = self.settings.guest_megabytes;
        let used = disk_use(self.store.add_folder(account, &root.to_string_lossy())?).await?;
        ensure!(
            used + change.growth() <= u64::from(limit) * MEGABYTE,
            "not written: the user's files would pass their limit of {limit} MB. Tell them. They \
             can have files emptied, or ask the owner to raise `guest_megabytes`."
        );
        Ok(())
    }
}

/// `store` is a guest chat's.
pub fn check_sessions(store: &Store) -> Result<()> {
    ensure!(
        (store.message_bytes()? as u64) < MAX_SESSION_MEGABYTES * MEGABYTE,
        "This chat's sessions have reached their limit of {MAX_SESSION_MEGABYTES} MB. /sessions \
         lists them, and /delete makes room."
    );
    Ok(())
}
