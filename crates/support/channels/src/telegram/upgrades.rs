//! Telegram gives a group a new id when it upgrades it, as when topics are switched on. To our callers
//! the group keeps its first id, so that whatever they have filed under it stays its own.

use anyhow::Result;
use database::Db;
use serde_json::Value;

/// A released migration is never edited: add another to the list.
const TABLES: &[&str] =
    &["CREATE TABLE telegram_upgrades (old INTEGER PRIMARY KEY, new INTEGER NOT NULL UNIQUE);"];

pub struct Upgrades(Db);

impl Upgrades {
    pub fn open(db: &Db) -> Result<Self> {
        db.migrate("telegram", TABLES)?;
        Ok(Self(db.clone()))
    }

    pub fn note(&self, old: i64, new: i64) -> Result<()> {
        self.0
            .execute("REPLACE INTO telegram_upgrades VALUES (?, ?)", (old, new))?;
        Ok(())
    }

    /// Learns from `message` if it announces an upgrade, and returns its chat's first id.
    pub fn first_id(&self, message: &Value) -> Result<Option<i64>> {
        let Some(id) = message["chat"]["id"].as_i64() else {
            return Ok(None);
        };
        if let Some(new) = message["migrate_to_chat_id"].as_i64() {
            self.note(id, new)?;
        }
        if let Some(old) = message["migrate_from_chat_id"].as_i64() {
            self.note(old, id)?;
        }
        self.look_up("SELECT old FROM telegram_upgrades WHERE new = ?", id)
            .map(Some)
    }

    pub fn current_id(&self, first: i64) -> Result<i64> {
        self.look_up("SELECT new FROM telegram_upgrades WHERE old = ?", first)
    }

    fn look_up(&self, sql: &str, id: i64) -> Result<i64> {
        Ok(self.0.rows(sql, [id])?.pop().map_or(id, |(other,)| other))
    }
}
