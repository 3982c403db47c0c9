//! A file that is locked while work is under way, and touched all the while. The system drops the
//! lock if the agent dies, and the last touch then says when: what changed later may be the user's.

use anyhow::Result;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

const EXTENSION: &str = "running";
const BEAT: Duration = Duration::from_millis(100);

pub struct Pulse {
    path: PathBuf,
    file: Arc<File>,
    leaves_a_trace: bool,
}

impl Pulse {
    pub fn start(folder: &Path, turn: &str) -> Result<Self> {
        let (path, file) = open(folder, turn)?;
        file.lock()?;
        let pulse = Self { path, file: file.into(), leaves_a_trace: false };
        let beating = Arc::downgrade(&pulse.file);
        std::thread::spawn(move || {
            while beating.upgrade().map(|file| file.set_modified(SystemTime::now())).is_some() {
                std::thread::sleep(BEAT);
            }
        });
        Ok(pulse)
    }

    /// From now on the file stays unless [`Pulse::end`] is called.
    pub fn leave_a_trace(&mut self) {
        self.leaves_a_trace = true;
    }

    pub fn end(mut self) {
        self.leaves_a_trace = false;
    }
}

impl Drop for Pulse {
    fn drop(&mut self) {
        if !self.leaves_a_trace {
            _ = std::fs::remove_file(&self.path);
        }
        _ = self.file.unlock();
    }
}

/// The time of a turn's last beat, and its pulse, so that nobody else takes it over too. `None` if
/// it is still beating.
pub fn take_over(folder: &Path, turn: &str) -> Result<Option<(SystemTime, Pulse)>> {
    let last_beat = path_of(folder, turn).metadata().and_then(|it| it.modified());
    let (path, file) = open(folder, turn)?;
    if file.try_lock().is_err() {
        return Ok(None);
    }
    let pulse = Pulse { path, file: file.into(), leaves_a_trace: true };
    Ok(Some((last_beat.unwrap_or(SystemTime::UNIX_EPOCH), pulse)))
}

/// Whether work other than `turn`'s is under way, in any process.
pub fn others_are_beating(folder: &Path, turn: &str) -> bool {
    let paths = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    let mut others = paths
        .filter(|path| path.extension().is_some_and(|it| it == EXTENSION))
        .filter(|path| *path != path_of(folder, turn));
    others.any(|path| File::open(path).is_ok_and(|file| file.try_lock_shared().is_err()))
}

fn open(folder: &Path, turn: &str) -> Result<(PathBuf, File)> {
    let path = path_of(folder, turn);
    let file = File::options().create(true).write(true).truncate(false).open(&path)?;
    Ok((path, file))
}

fn path_of(folder: &Path, turn: &str) -> PathBuf {
    folder.join(turn).with_extension(EXTENSION)
}
