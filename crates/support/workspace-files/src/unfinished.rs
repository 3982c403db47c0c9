//! A process that is killed while it saves a file can't tidy up. So each save first leaves a note in
//! the agent's own folder, and the next start deals with the notes whose writers are gone.
//!
//! A save goes ahead even if its note can't be written.

use secrets::open::create_private;
use secrets::own_files::SAVES;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

/// Unset in a demo or a replay, which store nothing.
static FOLDER: OnceLock<PathBuf> = OnceLock::new();

/// Says which file is being saved. It is removed when it is dropped.
pub struct Note {
    id: String,
    /// Locked for as long as its writer lives.
    _file: Option<File>,
}

impl Note {
    pub fn begin(saved: &Path) -> Self {
        let id = format!("{:016x}", fastrand::u64(..));
        let write = |folder: &PathBuf| {
            let mut file = create(&folder.join(&id))?;
            file.lock()?;
            file.write_all(saved.to_string_lossy().as_bytes())?;
            io::Result::Ok(file)
        };
        let file = FOLDER.get().and_then(|folder| write(folder).ok());
        Self { id, _file: file }
    }

    pub fn draft_name(&self) -> String {
        draft_name(&self.id)
    }

    /// For a file that is about to be written over in place, which a kill would leave half done.
    pub fn keep_old_content(&self, bytes: &[u8]) {
        let Some(folder) = FOLDER.get() else { return };
        // It gets its name only when it is whole.
        let partial = folder.join(&self.id).with_extension("partial");
        _ = create(&partial)
            .and_then(|mut file| file.write_all(bytes).and_then(|()| file.sync_all()))
            .and_then(|()| fs::rename(&partial, partial.with_extension("old")));
    }
}

impl Drop for Note {
    fn drop(&mut self) {
        if let Some(folder) = FOLDER.get() {
            remove_note(&folder.join(&self.id));
        }
    }
}

/// Call once, at the start. Removes the drafts of killed processes, and returns a warning for each
/// file that one may have left half written.
pub fn tidy_up(home: &Path) -> Vec<String> {
    let folder = FOLDER.get_or_init(|| home.join(SAVES));
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let notes = entries
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_none());
    notes.filter_map(|note| tidy_up_after(&note)).collect()
}

fn tidy_up_after(note: &Path) -> Option<String> {
    let file = File::open(note).ok()?;
    file.try_lock().ok()?;
    let saved = PathBuf::from(io::read_to_string(&file).ok()?);
    if saved.is_absolute() {
        _ = fs::remove_file(saved.with_file_name(draft_name(note.file_name()?.to_str()?)));
    }
    let rescued = note.with_extension("rescued");
    let was_in_place = fs::rename(note.with_extension("old"), &rescued).is_ok();
    remove_note(note);
    was_in_place.then(|| {
        format!(
            "{} may be half written: the agent was killed while saving it. What it held before is \
             in {}.",
            saved.display(),
            rescued.display()
        )
    })
}

fn remove_note(note: &Path) {
    for extension in ["partial", "old", ""] {
        _ = fs::remove_file(note.with_extension(extension));
    }
}

fn create(path: &Path) -> io::Result<File> {
    create_private(path)?;
    File::options().write(true).open(path)
}

fn draft_name(id: &str) -> String {
    format!(".agent-draft-{id}")
}
