//! What has to outlast a restart. Each account on each server has rows of its own.

use anyhow::Result;
use database::Db;
use std::time::Duration;

/// A released migration is never edited: add another to the list.
const TABLES: &[&str] = &["
    CREATE TABLE matrix_cursors (account TEXT PRIMARY KEY, cursor TEXT NOT NULL);
    -- A sync tells of an invite only once. It is kept until a sync shows us in the room.
    CREATE TABLE matrix_invites (
        account TEXT NOT NULL,
        room TEXT NOT NULL,
        inviter TEXT NOT NULL,
        is_fresh INTEGER NOT NULL,
        failures INTEGER NOT NULL DEFAULT 0,
        due REAL DEFAULT 0, -- when to try joining, or NULL once we have joined
        PRIMARY KEY (account, room)
    );
    -- The rooms that have been told that we can't read them.
    CREATE TABLE matrix_encrypted (
        account TEXT NOT NULL,
        room TEXT NOT NULL,
        PRIMARY KEY (account, room)
    );
"];
/// Anyone can invite us, so only the latest are kept.
const MAX_INVITES: u32 = 1000;

pub struct Store {
    db: Db,
    account: String,
}

pub struct Invite {
    pub room: String,
    pub inviter: String,
    /// Of our tries to join.
    pub failures: u32,
    /// Until the next try.
    pub wait: Duration,
}

impl Store {
    pub fn prepare(db: &Db) -> Result<()> {
        db.migrate("matrix", TABLES)
    }

    pub fn of(db: &Db, server: &str, user: &str) -> Self {
        Self {
            db: db.clone(),
            account: format!("{user} at {server}"),
        }
    }

    pub fn cursor(&self) -> Result<Option<String>> {
        let sql = "SELECT cursor FROM matrix_cursors WHERE account = ?";
        Ok(self
            .db
            .rows(sql, [&self.account])?
            .pop()
            .map(|(cursor,)| cursor))
    }

    /// Ends a batch that showed us in the `joined` rooms.
    pub fn advance<'a>(&self, cursor: &str, joined: impl Iterator<Item = &'a str>) -> Result<()> {
        self.db.transaction(|| {
            self.db.execute(
                "REPLACE INTO matrix_cursors VALUES (?, ?)",
                (&self.account, cursor),
            )?;
            for room in joined {
                self.remove_invite(room)?;
            }
            Ok(())
        })
    }

    /// Returns whether it is news. `is_fresh` says that what follows the invite is to be answered.
    pub fn add_invite(&self, room: &str, inviter: &str, is_fresh: bool) -> Result<bool> {
        let sql = "SELECT 1 FROM matrix_invites WHERE account = ? AND room = ? AND inviter = ?";
        let known: Vec<(bool,)> = self.db.rows(sql, (&self.account, room, inviter))?;
        let sql =
            "REPLACE INTO matrix_invites (account, room, inviter, is_fresh) VALUES (?, ?, ?, ?)";
        self.db
            .execute(sql, (&self.account, room, inviter, is_fresh))?;
        let sql = "DELETE FROM matrix_invites WHERE rowid IN (
            SELECT rowid FROM matrix_invites WHERE NOT is_fresh
            ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
        self.db.execute(sql, [MAX_INVITES])?;
        Ok(known.is_empty())
    }

    pub fn remove_invite(&self, room: &str) -> Result<()> {
        let sql = "DELETE FROM matrix_invites WHERE account = ? AND room = ?";
        self.db.execute(sql, (&self.account, room))?;
        Ok(())
    }

    /// Those that we have not accepted yet.
    pub fn open_invites(&self) -> Result<Vec<Invite>> {
        let sql = "SELECT room, inviter, failures, due - unixepoch('subsec') FROM matrix_invites
            WHERE account = ? AND due IS NOT NULL";
        let invite = |(room, inviter, failures, seconds)| {
            let wait = Duration::try_from_secs_f64(seconds).unwrap_or_default();
            // We never set a longer wait, so it was stored while the clock was ahead.
            let is_possible = wait <= crate::platform::pause(failures, Some(Duration::MAX));
            let wait = if is_possible { wait } else { Duration::ZERO };
            Invite {
                room,
                inviter,
                failures,
                wait,
            }
        };
        Ok(self
            .db
            .rows(sql, [&self.account])?
            .into_iter()
            .map(invite)
            .collect())
    }

    /// `None` if no invite to `room` is kept.
    pub fn is_invite_fresh(&self, room: &str) -> Result<Option<bool>> {
        let sql = "SELECT is_fresh FROM matrix_invites WHERE account = ? AND room = ?";
        Ok(self
            .db
            .rows(sql, (&self.account, room))?
            .pop()
            .map(|(is_fresh,)| is_fresh))
    }

    pub fn put_off_join(&self, room: &str, wait: Duration) -> Result<()> {
        let sql = "UPDATE matrix_invites SET failures = failures + 1, due = unixepoch('subsec') + ?
            WHERE account = ? AND room = ?";
        self.db
            .execute(sql, (wait.as_secs_f64(), &self.account, room))?;
        Ok(())
    }

    pub fn note_joined(&self, room: &str) -> Result<()> {
        let sql = "UPDATE matrix_invites SET due = NULL WHERE account = ? AND room = ?";
        self.db.execute(sql, (&self.account, room))?;
        Ok(())
    }

    pub fn is_known_encrypted(&self, room: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM matrix_encrypted WHERE account = ? AND room = ?";
        Ok(!self
            .db
            .rows::<(bool,)>(sql, (&self.account, room))?
            .is_empty())
    }

    pub fn note_encrypted(&self, room: &str) -> Result<()> {
        self.db.execute(
            "REPLACE INTO matrix_encrypted VALUES (?, ?)",
            (&self.account, room),
        )?;
        Ok(())
    }
}
