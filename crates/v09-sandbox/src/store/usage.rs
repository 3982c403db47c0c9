//! How much has been used. An account is a guest, or one of the owner's jobs. The
//! tables are with those of `chats`.

use super::Store;
use anyhow::Result;
use std::path::PathBuf;

impl Store {
    pub fn tokens_today(&self, account: &str) -> Result<usize> {
        let sql = "SELECT used FROM daily_tokens WHERE account = ? AND day = ?";
        let row: Option<(i64,)> = self.db.rows(sql, (account, today()))?.pop();
        Ok(row.map_or(0, |(used,)| used as usize))
    }

    pub fn add_tokens(&self, account: &str, tokens: usize) -> Result<()> {
        let used = self.tokens_today(account)?.saturating_add(tokens);
        let row = (account, today(), i64::try_from(used).unwrap_or(i64::MAX));
        self.db
            .execute("REPLACE INTO daily_tokens VALUES (?, ?, ?)", row)?;
        Ok(())
    }

    /// Records that `account` writes in `folder`, and returns all the folders in which it has.
    pub fn add_folder(&self, account: &str, folder: &str) -> Result<Vec<PathBuf>> {
        self.db.execute(
            "INSERT OR IGNORE INTO guest_folders VALUES (?, ?)",
            (account, folder),
        )?;
        let sql = "SELECT folder FROM guest_folders WHERE account = ?";
        let rows: Vec<(String,)> = self.db.rows(sql, [account])?;
        Ok(rows.into_iter().map(|(folder,)| folder.into()).collect())
    }

    /// Of the messages in this workspace's sessions, and in any whose ids begin with theirs.
    pub fn message_bytes(&self) -> Result<i64> {
        let sql = "SELECT coalesce(sum(octet_length(json)), 0) FROM sessions CROSS JOIN messages
            ON session BETWEEN sessions.id AND sessions.id || '~' WHERE workspace = ?";
        Ok(self
            .db
            .rows(sql, [&self.workspace])?
            .pop()
            .map_or(0, |(bytes,)| bytes))
    }
}

fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}
