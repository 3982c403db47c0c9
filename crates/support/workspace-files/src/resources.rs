//! What conversations in one process compete for: open files, the disk and the thread.

use anyhow::Result;
use std::path::PathBuf;
use tasks::in_background;
use walkdir::WalkDir;

const WANTED_OPEN_FILES: usize = 8192;
/// What even an empty file or folder takes on most disks.
const BLOCK_BYTES: u64 = 4096;

/// Raises the limit on open files, which is only 256 on macOS, as far as the system allows and we
/// need. Returns the limit.
#[cfg(unix)]
pub fn raise_open_file_limit() -> usize {
    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    let wanted = WANTED_OPEN_FILES as u64;
    let limit = getrlimit(Resource::Nofile);
    let current = limit.current.unwrap_or(wanted);
    let raised = limit.maximum.unwrap_or(wanted).min(wanted);
    let new_limit = Rlimit {
        current: Some(raised),
        ..limit
    };
    let is_raised = raised > current && setrlimit(Resource::Nofile, new_limit).is_ok();
    let now = if is_raised { raised } else { current };
    now.min(wanted) as usize
}

#[cfg(not(unix))]
pub fn raise_open_file_limit() -> usize {
    WANTED_OPEN_FILES
}

/// The bytes that these folders take, with all that is in them. One that is missing takes none.
pub async fn disk_use(folders: Vec<PathBuf>) -> Result<u64> {
    in_background(move |waiter| {
        let mut bytes = 0;
        for entry in folders.iter().flat_map(WalkDir::new).flatten() {
            waiter.check()?;
            bytes += entry.metadata().map_or(0, |it| it.len()).max(BLOCK_BYTES);
        }
        Ok(bytes)
    })
    .await
}
