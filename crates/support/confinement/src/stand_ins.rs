//! Linux. A hidden file of the workspace reads as one line of comment, so that the many programs that
//! load a `.env` if there is one go on working. But a backup or a build that has taken in that line is
//! wrong, and must not pass for right. So each file has a stand-in of its own, and the kernel tells us
//! which were opened.

use anyhow::{Context, Result};
use rustix::fs::inotify::{self, CreateFlags, WatchFlags};
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

const TEXT: &str = "# The sandbox hides this file, which may hold secrets.\n";

#[derive(Default)]
pub struct StandIns {
    /// These two are made with the first stand-in.
    folder: Option<tempfile::TempDir>,
    events: Option<OwnedFd>,
    /// Each hidden file, and the number by which events name its stand-in. It has none if the user's
    /// other programs have taken all the watches that the system allows.
    files: Vec<(PathBuf, Option<i32>)>,
}

impl StandIns {
    /// Makes one for `hidden`, and returns its path.
    pub fn add(&mut self, hidden: &Path) -> Result<PathBuf> {
        let folder = match &self.folder {
            Some(folder) => folder,
            None => {
                self.events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok();
                // This one is in memory, where the system has it.
                let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir());
                self.folder
                    .insert(folder.context("cannot make a temporary folder")?)
            }
        };
        let path = folder.path().join(self.files.len().to_string());
        std::fs::write(&path, TEXT).with_context(|| format!("cannot write {}", path.display()))?;
        let watch = |events| inotify::add_watch(events, &path, WatchFlags::OPEN).ok();
        self.files
            .push((hidden.into(), self.events.as_ref().and_then(watch)));
        Ok(path)
    }

    /// The hidden files that the command has opened, and any of which we can't tell.
    pub fn opened(&self) -> Vec<PathBuf> {
        let mut watches = Vec::new();
        if let Some(events) = &self.events {
            let mut buffer = [MaybeUninit::uninit(); 4096];
            let mut reader = inotify::Reader::new(events, &mut buffer);
            while let Ok(event) = reader.next() {
                watches.push(event.wd());
            }
        }
        let has_lost_events = watches.contains(&-1);
        let is_opened =
            |watch: Option<i32>| has_lost_events || watch.is_none_or(|it| watches.contains(&it));
        self.files
            .iter()
            .filter(|(_, watch)| is_opened(*watch))
            .map(|(it, _)| it.clone())
            .collect()
    }
}

impl Drop for StandIns {
    fn drop(&mut self) {
        // The kernel takes several milliseconds to close this, and nobody need wait for that.
        if let Some(events) = self.events.take() {
            _ = std::thread::Builder::new().spawn(move || drop(events));
        }
    }
}
