//! Stores which of a workspace's MCP servers the user has agreed to. An agreement is for the exact
//! text that the user was shown, in one workspace. It is kept in the database because no tool can
//! change it there.

use super::Store;
use anyhow::Result;

impl Store {
    /// Whether the user has agreed to exactly this list of `servers` in this workspace.
    pub fn has_agreed_to(&self, servers: &str) -> Result<bool> {
        let sql = "SELECT servers FROM agreements WHERE workspace = ?";
        let agreed: Vec<(String,)> = self.db.rows(sql, [&self.workspace])?;
        Ok(agreed.iter().any(|(agreed,)| agreed == servers))
    }

    /// Records that the user has agreed to `servers`, in place of this workspace's earlier
    /// agreement.
    pub fn agree_to(&self, servers: &str) -> Result<()> {
        self.db.execute(
            "REPLACE INTO agreements VALUES (?, ?)",
            (&self.workspace, servers),
        )?;
        Ok(())
    }
}

/// The migrations for the table of agreements.
pub const TABLES: &[&str] = &["
    CREATE TABLE agreements (
        workspace TEXT PRIMARY KEY,
        servers TEXT NOT NULL -- as the user was shown them
    );
"];
