//! One SQLite file that several programs, of several releases, can share.
//!
//! * This file: opening it, and its statements. `background` runs those on other threads.
//! * `lock`: keeping a session to one process.
//! * [`search`]: full-text search. `scrub` takes deleted words off the disk.
//! * `upgrade`: reading the messages that were stored without parts.

mod background;
mod lock;
mod scrub;
pub mod search;
#[cfg(test)]
mod tests;
mod upgrade;

pub use lock::Lock;
pub use scrub::STILL_ON_DISK;
pub use upgrade::sort_into_parts;

use anyhow::{Context, Result};
use parking_lot::{Mutex, ReentrantMutex, ReentrantMutexGuard};
use rusqlite::{Connection, ErrorCode, Params, Row};
use secrets::open;
use secrets::own_files::{STORE, protect_home};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock, mpsc};
use std::time::{Duration, Instant};
use tasks::Fault;

/// How long another process may hold the file before we give up.
const PATIENCE: Duration = Duration::from_secs(5);

/// Clones share one connection, and may be on different threads.
#[derive(Clone)]
pub struct Db {
    shared: Arc<Shared>,
}

struct Shared {
    /// A connection for long reads, while none is under way.
    spare_reader: Mutex<Option<Db>>,
    /// A thread holds this for a whole transaction, and takes it again for each statement in it.
    connection: ReentrantMutex<Connection>,
    path: PathBuf,
    /// The way to the database's own thread, which starts with the first work that it is given.
    thread: OnceLock<mpsc::Sender<Box<dyn FnOnce() + Send>>>,
    /// Whether the write-ahead log may still hold text that has been deleted.
    must_empty_log: AtomicBool,
}

impl Db {
    /// Opens the database in `home`, making both if need be. Only their owner can read them.
    pub fn open(home: &Path) -> Result<Self> {
        let path = home.join(STORE);
        let advice = || {
            format!(
                "cannot open {}; set AGENT_HOME to a folder of yours",
                path.display()
            )
        };
        open::create_private(&path).with_context(advice)?; // SQLite gives its side files the same mode
        protect_home(home);
        lock::remove_stale(home);
        let db = Self::connect(path.clone()).with_context(advice)?;
        // A gateway's turn uses more statements than the 16 that are kept by default.
        db.connection().set_prepared_statement_cache_capacity(64);
        // NORMAL loses nothing when a process dies; a power cut may lose the last commits.
        let setup = "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;
            CREATE TABLE IF NOT EXISTS parts (name TEXT PRIMARY KEY, version INTEGER NOT NULL);";
        db.batch(setup)?;
        Ok(db)
    }

    /// Closing the last connection moves the log into the file, and waits for the disk twice. After
    /// this call, that is left to the next connection. Only a power cut can then lose what was written.
    pub fn close_without_waiting(&self) {
        let option = rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE;
        _ = self.connection().set_db_config(option, true);
    }

    /// Runs those of a part's `migrations` that this file has not had. Other parts are left alone.
    pub fn migrate(&self, part: &str, migrations: &[&str]) -> Result<()> {
        let missing = || {
            let found = self.rows("SELECT version FROM parts WHERE name = ?", [part])?;
            let version = found
                .first()
                .map_or(0, |(version,): &(u32,)| *version as usize);
            migrations.get(version..).with_context(|| {
                format!(
                    "{} was written by a newer release (its {part} are at version {version}, and \
                     this one knows {}). Update this program, or set AGENT_HOME to another folder",
                    self.shared.path.display(),
                    migrations.len()
                )
            })
        };
        if missing()?.is_empty() {
            return Ok(());
        }
        self.transaction(|| {
            // Asked again, because another process may have got there first.
            missing()?.iter().try_for_each(|sql| self.batch(sql))?;
            self.execute(
                "REPLACE INTO parts VALUES (?, ?)",
                (part, migrations.len() as u32),
            )?;
            Ok(())
        })
    }

    /// Returns the number of rows changed.
    pub fn execute(&self, sql: &str, params: impl Params + Clone) -> Result<usize> {
        self.when_free(|connection| connection.prepare_cached(sql)?.execute(params.clone()))
    }

    /// Returns the new row's id.
    pub fn insert(&self, sql: &str, params: impl Params + Clone) -> Result<i64> {
        self.when_free(|connection| {
            connection.prepare_cached(sql)?.execute(params.clone())?;
            Ok(connection.last_insert_rowid())
        })
    }

    /// Each row as a tuple.
    pub fn rows<T>(&self, sql: &str, params: impl Params + Clone) -> Result<Vec<T>>
    where
        T: for<'a> TryFrom<&'a Row<'a>, Error = rusqlite::Error>,
    {
        self.when_free(|connection| {
            let mut statement = connection.prepare_cached(sql)?;
            statement
                .query_map(params.clone(), |row| T::try_from(row))?
                .collect()
        })
    }

    /// Commits all that `work` does, or none of it.
    pub fn transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _held_to_the_end = self.when_free(|connection| {
            connection.prepare_cached("BEGIN IMMEDIATE")?.execute(())?;
            Ok(self.connection())
        })?;
        let rollback = RollBackIfOpen(self);
        let outcome = work().and_then(|done| self.execute("COMMIT", ()).map(|_| done));
        drop(rollback);
        _ = self.retry_emptying_log(); // if it fails, the next transaction tries again
        outcome
    }

    /// The folder that the file is in.
    pub fn home(&self) -> &Path {
        self.shared.path.parent().unwrap_or(&self.shared.path)
    }

    /// Takes the lock called `name`, or returns `None` if it is held.
    pub fn lock(&self, name: &str) -> Result<Option<Lock>> {
        let name = name.replace(|c: char| !c.is_alphanumeric(), "_");
        let path = self.shared.path.with_file_name(format!("{name}.lock"));
        Lock::take(&path)
            .map_err(|error| Fault(format!("cannot lock {}: {error}", path.display())).into())
    }

    fn connect(path: PathBuf) -> Result<Self> {
        let connection = Connection::open(&path)?;
        connection.busy_timeout(Duration::ZERO)?; // `when_free` does the waiting
        let shared = Shared {
            spare_reader: Mutex::default(),
            connection: ReentrantMutex::new(connection),
            path,
            thread: OnceLock::new(),
            must_empty_log: AtomicBool::new(false),
        };
        Ok(Self {
            shared: Arc::new(shared),
        })
    }

    fn connection(&self) -> ReentrantMutexGuard<'_, Connection> {
        self.shared.connection.lock()
    }

    /// Tries `statement` until no other process is in its way. SQLite could wait by itself, but it
    /// would hold the connection meanwhile, and our other threads could not even read.
    fn when_free<T>(&self, statement: impl Fn(&Connection) -> rusqlite::Result<T>) -> Result<T> {
        let started = Instant::now();
        loop {
            let outcome = statement(&self.connection());
            let code = outcome
                .as_ref()
                .err()
                .and_then(|error| error.sqlite_error_code());
            if code != Some(ErrorCode::DatabaseBusy) || started.elapsed() > PATIENCE {
                return outcome.map_err(|error| self.explain(error));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    fn batch(&self, sql: &str) -> Result<()> {
        self.when_free(|connection| connection.execute_batch(sql))
    }

    fn explain(&self, error: rusqlite::Error) -> anyhow::Error {
        let cure = match error.sqlite_error_code() {
            Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
                "Close the program that holds it, then try again"
            }
            Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
                "The disk may be full: free some space, then try again"
            }
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => {
                "It was left as it is. Restore a copy, or move it aside to start afresh"
            }
            _ => "Check that the file is yours to write, or set AGENT_HOME to another folder",
        };
        Fault(format!(
            "cannot use {}: {error}. {cure}",
            self.shared.path.display()
        ))
        .into()
    }
}

/// Ends a transaction that was not committed, after an error or a panic.
struct RollBackIfOpen<'a>(&'a Db);

impl Drop for RollBackIfOpen<'_> {
    fn drop(&mut self) {
        if !self.0.connection().is_autocommit() {
            _ = self.0.batch("ROLLBACK");
        }
    }
}
