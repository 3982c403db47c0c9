//! Locks that hold between conversations and between processes. The system releases each when its
//! holder dies. They are always taken in the order in which they stand here.

use crate::entry::hash;
use anyhow::{Context, Result, ensure};
use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// Only a holder that has been suspended takes so long.
const PATIENCE: Duration = Duration::from_secs(60);
const CONTENTS: &str = "contents.in-use";

/// Held until dropped.
pub struct Lock(File);

type Attempt = fn(&File) -> Result<(), TryLockError>;

/// Every turn that changes files in `root` shares this, from its first change to its end.
pub fn for_a_turn(folder: &Path, root: &Path) -> Result<Lock> {
    wait(&path_of(folder, root, "turns"), File::try_lock_shared)
}

/// The same lock, alone, so that no turn is under way or can start. `None` if one is under way.
pub fn for_an_undo(folder: &Path, root: &Path) -> Result<Option<Lock>> {
    take(&path_of(folder, root, "turns"), File::try_lock)
}

/// Each scan is compared with the one before it, so a workspace has one scan at a time.
pub fn for_a_scan(folder: &Path, root: &Path) -> Result<Lock> {
    wait(&path_of(folder, root, "scan"), File::try_lock)
}

/// A scan stores contents before the rows that name them. This keeps them from being deleted.
pub fn for_using_contents(folder: &Path) -> Result<Lock> {
    wait(&folder.join(CONTENTS), File::try_lock_shared)
}

pub fn for_deleting_contents(folder: &Path) -> Result<Lock> {
    wait(&folder.join(CONTENTS), File::try_lock)
}

/// The same, for deleting that can be left for another time. `None` if they are in use.
pub fn for_tidying(folder: &Path) -> Result<Option<Lock>> {
    take(&folder.join(CONTENTS), File::try_lock)
}

fn wait(path: &Path, attempt: Attempt) -> Result<Lock> {
    let started = Instant::now();
    loop {
        if let Some(lock) = take(path, attempt)? {
            return Ok(lock);
        }
        let cure = "If it is suspended, bring it back or end it";
        ensure!(
            started.elapsed() < PATIENCE,
            "another agent is holding the checkpoints. {cure}"
        );
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn take(path: &Path, attempt: Attempt) -> Result<Option<Lock>> {
    let context = || format!("cannot lock {}", path.display());
    let file = File::options()
        .create(true)
        .read(true)
        .write(true)
        .truncate(false)
        .open(path);
    let file = file.with_context(context)?;
    match attempt(&file) {
        Ok(()) => Ok(Some(Lock(file))),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(error).with_context(context),
    }
}

fn path_of(folder: &Path, root: &Path, extension: &str) -> PathBuf {
    folder
        .join(&hash(root.as_os_str().as_encoded_bytes())[..16])
        .with_extension(extension)
}

impl Drop for Lock {
    /// Closing the file is not enough while a command that is just starting has a copy of it.
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}
