//! Opens files. A path that was checked a moment ago may lead elsewhere now, so a tool's file is
//! reached a folder at a time, through cap-std's handles and past no link, and is judged again once
//! it is open.

use crate::own_files::is_store;
use anyhow::{Result, bail, ensure};
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::ambient_authority;
use cap_std::fs::{Dir, File, Metadata, OpenOptions};
use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::Path;

/// `real` is inside `root`, and had no links in it when it was checked.
pub fn folder(root: &Path, real: &Path, create: bool) -> io::Result<Dir> {
    let mut folder = Dir::open_ambient_dir(root, ambient_authority())?;
    for name in real.strip_prefix(root).map_err(io::Error::other)? {
        if create && !folder.exists(name) {
            folder.create_dir(name)?;
        }
        folder = folder.open_dir_nofollow(name)?;
    }
    Ok(folder)
}

/// The file called `name` in `folder`, unless it is a link or `is_off_limits`.
pub(crate) fn file(
    folder: &Dir,
    name: &OsStr,
    write: bool,
    is_off_limits: impl Fn(&Metadata) -> bool,
) -> Result<File> {
    let mut options = reading();
    options.write(write).follow(FollowSymlinks::No);
    checked(&folder.symlink_metadata(name)?, is_off_limits, || {
        folder.open_with(name, &options)
    })
}

/// A file that the agent reads on its own account, such as `.gitignore`. It may have come with a
/// clone, and be a link to anything.
pub fn read_small(path: &Path, max_bytes: usize) -> Result<Vec<u8>> {
    let before = Metadata::from_just_metadata(path.metadata()?);
    let open = || File::open_ambient_with(path, &reading(), ambient_authority());
    let mut bytes = Vec::new();
    checked(&before, is_store, open)?
        .take(max_bytes as u64 + 1)
        .read_to_end(&mut bytes)?;
    let limit = text::size(max_bytes);
    ensure!(
        bytes.len() <= max_bytes,
        "it is over the limit of {limit}. Shorten it"
    );
    Ok(bytes)
}

/// Opening a pipe would otherwise wait for its writer.
fn reading() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).nonblock(true);
    options
}

fn checked(
    before: &Metadata,
    is_off_limits: impl Fn(&Metadata) -> bool,
    open: impl FnOnce() -> io::Result<File>,
) -> Result<File> {
    const OFF_LIMITS: &str = "it is another name for a file that is off limits";
    ensure!(before.is_file(), "it is not a regular file");
    ensure!(!is_off_limits(before), OFF_LIMITS);
    let file = open()?;
    let opened = file.metadata()?;
    if is_off_limits(&opened) {
        std::mem::forget(file); // it may be the database, whose locks closing it would drop
        bail!(OFF_LIMITS);
    }
    ensure!(opened.is_file(), "it is not a regular file");
    Ok(file)
}

/// Creates a file, and the folders above it, that only their owner can read. An existing file is
/// not even opened.
pub fn create_private(path: &Path) -> io::Result<()> {
    let mut folder = std::fs::DirBuilder::new();
    let mut file = std::fs::File::options();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
        folder.mode(0o700);
        file.mode(0o600);
    }
    match path.metadata() {
        Ok(existing) if existing.is_file() => return Ok(()),
        Ok(_) => return Err(io::Error::other("it is not a regular file")),
        Err(_) => {}
    }
    folder
        .recursive(true)
        .create(path.parent().unwrap_or(path))?;
    file.create(true).append(true).open(path).map(drop)
}
