//! Puts bytes in a file. Writing a draft and renaming it is safe against a crash, but makes a new
//! file. Where that can't be made the old one's equal, the old one is written over instead.

use cap_std::fs::{Dir, File};
use cap_tempfile::TempFile;
use std::ffi::OsStr;
use std::io::{self, Seek, SeekFrom, Write};

pub fn create(folder: &Dir, name: &OsStr, bytes: &[u8]) -> io::Result<()> {
    publish(TempFile::new(folder)?, name, bytes)
}

/// `file` is open for writing, and holds `before`.
pub fn replace(
    folder: &Dir,
    name: &OsStr,
    file: &File,
    before: &[u8],
    after: &[u8],
) -> io::Result<()> {
    match TempFile::new(folder) {
        Ok(draft) if make_alike(draft.as_file(), file).unwrap_or(false) => {
            publish(draft, name, after)
        }
        _ => overwrite(file, after).inspect_err(|_| _ = overwrite(file, before)),
    }
}

fn publish(mut draft: TempFile, name: &OsStr, bytes: &[u8]) -> io::Result<()> {
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.replace(name)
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
