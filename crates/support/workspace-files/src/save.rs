//! Puts bytes in a file. Writing a draft and renaming it is safe against a crash, but makes a new
//! file. Where that can't be made the old one's equal, the old one is written over instead.

use crate::unfinished::Note;
use cap_std::fs::{Dir, File, OpenOptions};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::Path;

/// `path` is the file's real path, and `folder` is the one that it is in.
pub fn create(folder: &Dir, path: &Path, bytes: &[u8]) -> io::Result<()> {
    Draft::new(folder, path)?.publish(path, bytes)
}

/// `file` is open for writing, and holds `before`.
pub fn replace(
    folder: &Dir,
    path: &Path,
    file: &File,
    before: &[u8],
    after: &[u8],
) -> io::Result<()> {
    if let Ok(draft) = Draft::new(folder, path)
        && make_alike(&draft.file, file).unwrap_or(false)
    {
        return draft.publish(path, after);
    }
    let note = Note::begin(path);
    note.keep_old_content(before);
    overwrite(file, after).inspect_err(|_| _ = overwrite(file, before))
}

/// A file beside the one that it will become. It is removed if it is dropped before that.
struct Draft<'a> {
    folder: &'a Dir,
    file: File,
    note: Note,
}

impl<'a> Draft<'a> {
    fn new(folder: &'a Dir, path: &Path) -> io::Result<Self> {
        let note = Note::begin(path);
        let file = folder.open_with(
            note.draft_name(),
            OpenOptions::new().write(true).create_new(true),
        )?;
        Ok(Self { folder, file, note })
    }

    fn publish(mut self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.file.sync_all()?;
        let name = path.file_name().unwrap_or_default();
        self.folder
            .rename(self.note.draft_name(), self.folder, name)
    }
}

impl Drop for Draft<'_> {
    fn drop(&mut self) {
        _ = self.folder.remove_file(self.note.draft_name());
    }
}

/// It is cut to length last, so that on a full disk the old bytes still have their room.
fn overwrite(mut file: &File, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(0))?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_all()
}

/// Gives `draft` the owner and the mode of `file`. False if `file` has more to lose than those:
/// another name, or attributes such as an access list.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn make_alike(draft: &File, file: &File) -> io::Result<bool> {
    use cap_std::fs::MetadataExt;
    let attributes = |file: &File| {
        let mut names = vec![0_u8; 4096];
        rustix::fs::flistxattr(file, &mut names[..]).map(|length| names[..length].to_vec())
    };
    let old = file.metadata()?;
    std::os::unix::fs::fchown(draft, Some(old.uid()), Some(old.gid()))?;
    draft.set_permissions(old.permissions())?;
    Ok(old.nlink() == 1 && attributes(draft) == attributes(file))
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn make_alike(_draft: &File, _file: &File) -> io::Result<bool> {
    Ok(false)
}
