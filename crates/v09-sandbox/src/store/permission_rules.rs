//! Stores the rules that the user has had a question remember. Each belongs to one workspace, since
//! `cargo test` in a stranger's repository runs the stranger's code. They are in the database
//! because no tool can change them there.

use super::Store;
use anyhow::Result;

impl Store {
    /// Returns each rule's id, its text, and whether it holds only under the sandbox.
    pub fn remembered_rules(&self) -> Result<Vec<(i64, String, bool)>> {
        let sql =
            "SELECT id, rule, needs_sandbox FROM permission_rules WHERE workspace = ? ORDER BY id";
        self.db.rows(sql, [&self.workspace])
    }

    pub fn remember_rule(&self, rule: &str, needs_sandbox: bool) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO permission_rules (workspace, rule, needs_sandbox) VALUES (?, ?, ?)";
        self.db
            .execute(sql, (&self.workspace, rule, needs_sandbox))?;
        Ok(())
    }

    /// Returns whether this workspace had such a rule.
    pub fn forget_rule(&self, id: i64) -> Result<bool> {
        let sql = "DELETE FROM permission_rules WHERE id = ? AND workspace = ?";
        Ok(self.db.execute(sql, (id, &self.workspace))? > 0)
    }
}

/// The migrations for the table of rules.
pub const TABLES: &[&str] = &["
    CREATE TABLE permission_rules (
        id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused, so an old list can't remove a new rule
        workspace TEXT NOT NULL,
        rule TEXT NOT NULL,
        needs_sandbox INTEGER NOT NULL,
        UNIQUE (workspace, rule, needs_sandbox)
    );
"];
