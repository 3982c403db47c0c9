//! The tables. Each part has its own list of migrations, so a stage can leave alone the parts that
//! it doesn't know. A released migration is never edited: add another to the list.

use anyhow::Result;
use database::Db;

pub fn migrate(db: &Db) -> Result<()> {
    db.migrate("sessions", SESSIONS)?;
    db.migrate("one_offs", ONE_OFFS)?;
    db.migrate("notes", NOTES)?;
    db.migrate("plans", PLANS)?;
    db.migrate("inbox", INBOX)?;
    db.migrate("gateway", GATEWAY)?;
    db.migrate("jobs", JOBS)?;
    db.migrate("children", CHILDREN)?;
    db.migrate("agreements", AGREEMENTS)?;
    Ok(())
}

const SESSIONS: &[&str] = &[r#"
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

const ONE_OFFS: &[&str] = &["
    -- The sessions that were started for a single task, and in which nobody has chatted since.
    CREATE TABLE one_offs (
        session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE
    ) WITHOUT ROWID;
"];

const NOTES: &[&str] = &[r#"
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

const PLANS: &[&str] = &["
    CREATE TABLE plans (
        session TEXT PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
        planning INTEGER NOT NULL,
        json TEXT NOT NULL -- the unfinished plan, or null
    );
"];

const INBOX: &[&str] = &["
    CREATE TABLE inbox (
        id INTEGER PRIMARY KEY,
        key TEXT NOT NULL UNIQUE, -- equal for duplicates
        started INTEGER NOT NULL DEFAULT false,
        json TEXT -- null once it is finished
    );

    CREATE TABLE chats (
        id INTEGER PRIMARY KEY, -- higher for one that was used later
        name TEXT NOT NULL UNIQUE,
        json TEXT NOT NULL,
        session TEXT NOT NULL -- which has no row until something is said in it
    );
"];

const GATEWAY: &[&str] = &["
    -- Every session of a conversation on the page, so that deleting it can take them all.
    CREATE TABLE page_sessions (session TEXT PRIMARY KEY, chat TEXT NOT NULL) WITHOUT ROWID;
    INSERT OR IGNORE INTO page_sessions SELECT session, name FROM chats WHERE name LIKE 'browser:%';

    -- What a job has said in a chat, until that chat's model has been told.
    CREATE TABLE reports (
        id INTEGER PRIMARY KEY,
        chat TEXT NOT NULL,
        job INTEGER NOT NULL,
        text TEXT NOT NULL,
        UNIQUE (chat, job)
    );

    CREATE TABLE daily_tokens (
        account TEXT PRIMARY KEY,
        day TEXT NOT NULL,
        used INTEGER NOT NULL
    ) WITHOUT ROWID;

    -- The folders in which a guest has written.
    CREATE TABLE guest_folders (
        account TEXT NOT NULL,
        folder TEXT NOT NULL,
        PRIMARY KEY (account, folder)
    ) WITHOUT ROWID;
"];

const JOBS: &[&str] = &["
    CREATE TABLE jobs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: old messages name them
        profile TEXT NOT NULL,
        due INTEGER NOT NULL, -- milliseconds since 1970
        json TEXT NOT NULL
    );
"];

const CHILDREN: &[&str] = &["
    CREATE TABLE children (
        parent TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
        number INTEGER NOT NULL,
        session TEXT NOT NULL,
        agent TEXT NOT NULL,
        position INTEGER NOT NULL, -- how many messages its parent had when it started
        PRIMARY KEY (parent, number)
    );
    CREATE TRIGGER delete_child AFTER DELETE ON children
        BEGIN DELETE FROM sessions WHERE id = old.session; END;
"];

const AGREEMENTS: &[&str] = &["
    CREATE TABLE agreements (
        workspace TEXT PRIMARY KEY,
        servers TEXT NOT NULL -- as the user was shown them
    );
"];
