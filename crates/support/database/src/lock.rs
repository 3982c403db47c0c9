//! A lock between processes. The system releases it when its holder dies. That leaves an empty
//! file behind, which the next start removes.

use same_file::Handle;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Held until dropped.
pub struct Lock {
    path: PathBuf,
    _file: File,
}

impl Lock {
    pub(crate) fn take(path: &Path) -> io::Result<Option<Self>> {
        for _ in 0..1000 {
            let file = File::options()
                .create(true)
                .write(true)
                .truncate(false)
                .open(path)?;
            match file.try_lock() {
                Ok(()) => {}
                // Only `remove_stale` takes a shared lock, and it lets go at once.
                Err(TryLockError::WouldBlock) if file.try_lock_shared().is_ok() => {
                    drop(file);
                    std::thread::sleep(Duration::from_millis(1));
                    continue;
                }
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
            // The last holder may have removed the file since we opened it.
            if is_still_at(&file, path) {
                return Ok(Some(Self {
                    path: path.into(),
                    _file: file,
                }));
            }
        }
        Ok(None)
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}

/// Removes the lock files of sessions that were open in a process that was killed. They do no harm,
/// so a failure here is ignored.
pub(crate) fn remove_stale(home: &Path) {
    let entries = home.read_dir().into_iter().flatten().flatten();
    let paths: Vec<PathBuf> = entries
        .map(|it| it.path())
        .filter(|it| is_a_sessions(it))
        .collect();
    if paths.is_empty() {
        return;
    }
    // With two at work, the slower could remove a file that a session had just made anew.
    let Ok(Some(_only_one)) = Lock::take(&home.join("cleaning.lock")) else {
        return;
    };
    for path in paths {
        let Ok(file) = File::open(&path) else {
            continue;
        };
        if file.try_lock_shared().is_ok() && is_still_at(&file, &path) {
            _ = std::fs::remove_file(&path);
        }
    }
}

fn is_still_at(file: &File, path: &Path) -> bool {
    let Ok(opened) = file.try_clone().and_then(Handle::from_file) else {
        return false;
    };
    Handle::from_path(path).is_ok_and(|named| named == opened)
}

/// The folder may hold other things, such as a `Cargo.lock`. Ours are empty, and are named with
/// eight hexadecimal digits, after which a subagent's has its number.
fn is_a_sessions(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some(id) = name.strip_suffix(".lock") else {
        return false;
    };
    let id = id.split('_').next().unwrap_or(id);
    let is_an_id = id.len() == 8 && id.chars().all(|c| c.is_ascii_hexdigit());
    is_an_id
        && path
            .symlink_metadata()
            .is_ok_and(|file| file.is_file() && file.len() == 0)
}
