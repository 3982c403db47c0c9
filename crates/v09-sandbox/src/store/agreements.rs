//! An agreement is to a text, in one workspace. It is kept here because no tool can reach it.

use super::Store;
use anyhow::Result;

impl Store {
    pub fn has_agreed_to(&self, servers: &str) -> Result<bool> {
        let sql = "SELECT servers FROM agreements WHERE workspace = ?";
        let agreed: Vec<(String,)> = self.db.rows(sql, [&self.workspace])?;
        Ok(agreed.iter().any(|(agreed,)| agreed == servers))
    }

    pub fn agree_to(&self, servers: &str) -> Result<()> {
        self.db.execute(
            "REPLACE INTO agreements VALUES (?, ?)",
            (&self.workspace, servers),
        )?;
        Ok(())
    }
}

pub const TABLES: &[&str] = &["
    CREATE TABLE agreements (
        workspace TEXT PRIMARY KEY,
        servers TEXT NOT NULL -- as the user was shown them
    );
"];
