//! A lock between processes. The system releases it when its holder dies, so none goes stale.

use same_file::Handle;
use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

/// Held until dropped.
pub struct Lock {
    path: PathBuf,
    _file: Handle,
}

impl Lock {
    pub(super) fn take(path: &Path) -> io::Result<Option<Self>> {
        loop {
            let file = File::options().create(true).write(true).truncate(false).open(path)?;
            match file.try_lock() {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => return Ok(None),
                Err(TryLockError::Error(error)) => return Err(error),
            }
            // The last holder may have removed the file since we opened it.
            let file = Handle::from_file(file)?;
            if Handle::from_path(path).is_ok_and(|named| named == file) {
                return Ok(Some(Self { path: path.into(), _file: file }));
            }
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        _ = std::fs::remove_file(&self.path);
    }
}
