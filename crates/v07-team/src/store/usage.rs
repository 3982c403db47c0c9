//! Stores how many tokens and which folders each account has used. An account is a guest, or one of
//! the owner's jobs. The tables are defined in `chats.rs`.

use super::Store;
use anyhow::Result;
use std::path::PathBuf;

impl Store {
    pub fn tokens_today(&self, account: &str) -> Result<usize> {
        let sql = "SELECT used FROM daily_tokens WHERE account = ? AND day = ?";
        let row: Option<(i64,)> = self.db.rows(sql, (account, today()))?.pop();
        Ok(row.map_or(0, |(used,)| used as usize))
    }

    /// Adds `tokens` to today's count. An account has only one row, so the count of an earlier day
    /// is replaced.
    pub fn add_tokens(&self, account: &str, tokens: usize) -> Result<()> {
        let used = self.tokens_today(account)?.saturating_add(tokens);
        // SQLite's integers are `i64`, so a larger count is stored as the largest `i64`.
        let row = (account, today(), i64::try_from(used).unwrap_or(i64::MAX));
        self.db
            .execute("REPLACE INTO daily_tokens VALUES (?, ?, ?)", row)?;
        Ok(())
    }

    /// Records that `account` writes in `folder`, and returns all the folders recorded for it.
    pub fn add_folder(&self, account: &str, folder: &str) -> Result<Vec<PathBuf>> {
        self.db.execute(
            "INSERT OR IGNORE INTO guest_folders VALUES (?, ?)",
            (account, folder),
        )?;
        let sql = "SELECT folder FROM guest_folders WHERE account = ?";
        let rows: Vec<(String,)> = self.db.rows(sql, [account])?;
        Ok(rows.into_iter().map(|(folder,)| folder.into()).collect())
    }

    /// The total size of the messages and pictures in this workspace's sessions, and in any session
    /// whose id begins with the id of one of those.
    pub fn message_bytes(&self) -> Result<i64> {
        Ok(self.bytes_in("messages", "json")? + self.bytes_in("pictures", "base64")?)
    }

    fn bytes_in(&self, table: &str, column: &str) -> Result<i64> {
        // `||` joins strings, and `~` sorts after every character of an id. So `BETWEEN` matches
        // the ids that begin with `sessions.id`. `CROSS JOIN` makes SQLite read `sessions` first,
        // and `coalesce` gives 0 if there are no rows.
        let sql = format!(
            "SELECT coalesce(sum(octet_length({column})), 0) FROM sessions CROSS JOIN {table}
            ON session BETWEEN sessions.id AND sessions.id || '~' WHERE workspace = ?"
        );
        Ok(self
            .db
            .rows(&sql, [&self.workspace])?
            .pop()
            .map_or(0, |(bytes,)| bytes))
    }
}

/// Today's date in the machine's time zone, such as `2025-01-31`.
fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}
