//! The changes to the disk that an undo or a redo makes. `restore` has decided on each.

use crate::entry::{self, Entry, Version, Why, path_from};
use crate::folders::{name_of, parent_of};
use crate::scan::{Scanner, Sighting};
use anyhow::Result;
use cap_std::fs::Dir;
use std::ffi::OsStr;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use workspace_files::save;

const OWNER_MAY_READ: u32 = 0o400;
const OWNER_MAY_WRITE: u32 = 0o200;

/// Makes `path`, which is in `folder` and is as `now` says, into what `wanted` says.
pub fn replace(
    folder: &Dir,
    path: &Path,
    now: Option<&Entry>,
    wanted: &Entry,
    content: Vec<u8>,
    scanner: &Scanner,
) -> Result<()> {
    let name = name_of(path);
    match wanted.version {
        Version::File { mode, .. } => {
            // A name that has since been given to another file must not be written through.
            let is_borrowed = now.is_some_and(|now| {
                now.is_shared && (!wanted.is_shared || now.inode != wanted.inode)
            });
            match scanner.protected.open(folder, name, true) {
                Ok(file) if !is_borrowed => {
                    let mut present = Vec::new();
                    (&file)
                        .take(scanner.limits.file_bytes)
                        .read_to_end(&mut present)?;
                    save::replace(folder, &scanner.root.join(path), &file, &present, &content)?;
                }
                _ if is_folder(folder, name) => {
                    folder.remove_dir(name)?;
                    save::create(folder, &scanner.root.join(path), &content)?;
                }
                _ => save::create(folder, &scanner.root.join(path), &content)?,
            }
            set_mode(folder, name, mode)
        }
        Version::Folder { mode } => {
            if !is_folder(folder, name) {
                remove(folder, path)?;
                folder.create_dir(name)?;
            }
            set_mode(folder, name, mode)
        }
        Version::Link { .. } => {
            remove(folder, path)?;
            link(folder, name, &path_from(content))
        }
        Version::LeftOut { .. } => Ok(()),
    }
}

/// A folder goes only if it is empty.
pub fn remove(folder: &Dir, path: &Path) -> Result<()> {
    let name = name_of(path);
    match folder.symlink_metadata(name) {
        Ok(found) if found.is_dir() => Ok(folder.remove_dir(name)?),
        Ok(_) => Ok(folder.remove_file(name)?),
        Err(_) => Ok(()),
    }
}

pub fn rename(from: &Path, to: &Path, scanner: &Scanner) -> Result<()> {
    let source = scanner.folders.open(parent_of(from))?;
    let target = scanner.folders.open(parent_of(to))?;
    Ok(source.rename(name_of(from), &target, name_of(to))?)
}

/// A free name for `a.txt`, such as `a.txt.redo`, in the nearest folder above it that is still there.
pub fn place_beside(path: &Path, scanner: &Scanner) -> PathBuf {
    let folder = path
        .ancestors()
        .skip(1)
        .find(|it| scanner.folders.open(it).is_ok());
    let first = folder
        .unwrap_or(Path::new(""))
        .join(name_of(path))
        .with_added_extension("redo");
    let mut place = first.clone();
    for number in 2.. {
        if scanner.look(&place).is_none() {
            break;
        }
        place = first.with_extension(format!("redo{number}"));
    }
    place
}

/// After `chmod 000` not even its owner can read a file, until they have changed its mode again.
pub fn read_whatever_its_mode(
    path: &Path,
    sighting: &Sighting,
    scanner: &Scanner,
) -> (Entry, Option<Vec<u8>>) {
    let mut read = scanner.read(path, sighting);
    let is_closed = read.0.left_out() == Some(Why::Unreadable) && sighting.metadata.is_file();
    if cfg!(unix)
        && is_closed
        && let Ok(folder) = scanner.folders.open(parent_of(path))
    {
        let mode = entry::mode(&sighting.metadata);
        _ = set_mode(&folder, name_of(path), mode | OWNER_MAY_READ);
        read = scanner.read(path, sighting);
        _ = set_mode(&folder, name_of(path), mode);
    }
    read
}

/// A read-only folder that can be written until this is dropped.
pub struct Writable {
    folder: Arc<Dir>,
    mode: u32,
}

impl Writable {
    /// `None` if it can be written already, or is not ours to change.
    pub fn new(folder: Arc<Dir>) -> Option<Self> {
        let mode = entry::mode(&folder.dir_metadata().ok()?);
        if !cfg!(unix) || mode & OWNER_MAY_WRITE != 0 {
            return None;
        }
        set_mode(&folder, OsStr::new("."), mode | OWNER_MAY_WRITE).ok()?;
        Some(Self { folder, mode })
    }
}

impl Drop for Writable {
    fn drop(&mut self) {
        _ = set_mode(&self.folder, OsStr::new("."), self.mode);
    }
}

fn is_folder(folder: &Dir, name: &OsStr) -> bool {
    folder.symlink_metadata(name).is_ok_and(|it| it.is_dir())
}

fn set_mode(folder: &Dir, name: &OsStr, mode: u32) -> Result<()> {
    let metadata = folder.symlink_metadata(name)?;
    if entry::mode(&metadata) == mode {
        return Ok(()); // only a file's owner may set its mode, even to what it is
    }
    let mut permissions = metadata.permissions();
    #[cfg(unix)]
    cap_std::fs::PermissionsExt::set_mode(&mut permissions, mode);
    #[cfg(not(unix))]
    permissions.set_readonly(mode != 0);
    Ok(folder.set_permissions(name, permissions)?)
}

fn link(folder: &Dir, name: &OsStr, target: &Path) -> Result<()> {
    #[cfg(unix)]
    return Ok(folder.symlink_contents(target, name)?);
    #[cfg(not(unix))]
    Ok(cap_fs_ext::DirExt::symlink(folder, target, name)?)
}
