//! The tables for sessions and notes. Each constant is one part's list of migrations.

/// A profile note belongs to no workspace. Its row has this in that column.
pub const OWNERS_PROFILE: &str = "";

pub const SESSIONS: &[&str] = &[r#"
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY,
        workspace TEXT NOT NULL,
        title TEXT NOT NULL DEFAULT '',
        updated REAL NOT NULL
    );
    CREATE INDEX sessions_by_age ON sessions (workspace, updated);

    -- What happened. A row is never changed.
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY,
        session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        json TEXT NOT NULL,
        created INTEGER NOT NULL DEFAULT (unixepoch())
    );
    CREATE INDEX messages_by_session ON messages (session);

    -- What the model sees in place of a session's messages up to `last`.
    CREATE TABLE views (
        session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        last INTEGER NOT NULL,
        json TEXT NOT NULL
    );

    CREATE VIRTUAL TABLE message_index USING fts5 (text,
        tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* P* S*'");
    CREATE TRIGGER unindex_message AFTER DELETE ON messages
        BEGIN DELETE FROM message_index WHERE rowid = old.id; END;
"#];

pub const ONE_OFFS: &[&str] = &["
    -- The sessions that were started for a single task, and in which nobody has chatted since.
    CREATE TABLE one_offs (
        session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE
    ) WITHOUT ROWID;
"];

pub const NOTES: &[&str] = &[r#"
    CREATE TABLE notes (
        id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: old conversations name them
        workspace TEXT NOT NULL, -- '' for a profile note
        text TEXT NOT NULL,
        gist TEXT NOT NULL, -- equal for duplicates
        reason TEXT NOT NULL,
        session TEXT NOT NULL,
        created INTEGER NOT NULL DEFAULT (unixepoch()),
        UNIQUE (workspace, gist)
    );

    CREATE VIRTUAL TABLE note_index USING fts5 (text,
        tokenize = "unicode61 remove_diacritics 2 categories 'L* N* M* P* S*'");
    CREATE TRIGGER unindex_note AFTER DELETE ON notes
        BEGIN DELETE FROM note_index WHERE rowid = old.id; END;
"#];
