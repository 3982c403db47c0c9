//! A file that is locked while work is under way, and touched all the while. The system drops the
//! lock if the agent dies, and the last touch then says when: what changed later may be the user's.

use anyhow::{Context, Result};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const BEAT: Duration = Duration::from_millis(10);
/// The agent died at some time between its last beat and the next, and that one may have been late.
const GRACE: Duration = Duration::from_millis(30);

/// If this is dropped, the work counts as cut off.
pub struct Heartbeat(Arc<File>);

impl Heartbeat {
    pub fn start(folder: &Path, turn: &str) -> Result<Self> {
        let path = path_of(folder, turn);
        let file = File::options()
            .create(true)
            .write(true)
            .truncate(false)
            .open(path)?;
        file.lock().context("cannot lock the checkpoints")?;
        let file = Arc::new(file);
        let beating = Arc::downgrade(&file);
        std::thread::Builder::new().spawn(move || {
            while beating
                .upgrade()
                .map(|file| file.set_modified(SystemTime::now()))
                .is_some()
            {
                std::thread::sleep(BEAT);
            }
        })?;
        Ok(Self(file))
    }
}

impl Drop for Heartbeat {
    fn drop(&mut self) {
        _ = self.0.unlock();
    }
}

/// When a turn's work was cut off, or `None` if it is still under way.
pub fn cut_off_at(folder: &Path, turn: &str) -> Option<SystemTime> {
    let Ok(file) = File::open(path_of(folder, turn)) else {
        return Some(SystemTime::UNIX_EPOCH);
    };
    file.try_lock_shared().ok()?;
    _ = file.unlock();
    let last_beat = file.metadata().and_then(|it| it.modified());
    Some(last_beat.unwrap_or(SystemTime::UNIX_EPOCH) + GRACE)
}

/// Call once the work is on record.
pub fn remove(folder: &Path, turn: &str) {
    _ = std::fs::remove_file(path_of(folder, turn));
}

fn path_of(folder: &Path, turn: &str) -> PathBuf {
    folder.join(turn).with_extension("running")
}
