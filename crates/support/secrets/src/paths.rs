//! A file can have many names. These find where one really is, and which file it is.

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// The device and the inode.
pub type Identity = (u64, u64);

/// Follows links a part at a time, so that neither `link/..` nor `missing/../link` slips by.
/// `None` for a link that leads nowhere: writing through it could create a file anywhere.
pub fn follow(base: &Path, path: &Path) -> Option<PathBuf> {
    let mut real = base.to_owned();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::Prefix(_) | Component::RootDir => real.push(part),
            Component::Normal(name) => {
                real.push(name);
                if real.symlink_metadata().is_ok() {
                    real = dunce::canonicalize(&real).ok()?;
                }
            }
        }
    }
    Some(real)
}

/// The same for an absolute path of our own. Its folder is nearly always there, and to find that in
/// one step takes half as many calls to the system.
pub fn follow_from_its_folder(path: &Path) -> Option<PathBuf> {
    let folder = path
        .parent()
        .and_then(|folder| dunce::canonicalize(folder).ok());
    match folder.zip(path.file_name()) {
        Some((folder, name)) => follow(&folder, Path::new(name)),
        None => follow(Path::new(""), path),
    }
}

/// macOS and Windows ignore case, and Windows ignores trailing dots, spaces and `:stream` too.
pub fn plain(name: &OsStr) -> String {
    let name = name.to_string_lossy().to_lowercase();
    name.split(':')
        .next()
        .unwrap_or_default()
        .trim_end_matches(['.', ' '])
        .to_owned()
}

pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    if !matches!(name.as_encoded_bytes(), [b'.' | b'#' | b'~', ..]) {
        return false; // it is asked of every file in a workspace, so most must be quick
    }
    let name = plain(name);
    let is_template = [".example", ".sample", ".template"]
        .iter()
        .any(|it| name.ends_with(it));
    // Editors call their backups `.env~` and `#.env#`.
    name.trim_matches(['~', '#']) == ".env" || name.starts_with(".env.") && !is_template
}

/// Windows tells a file's identity only to one who has opened it.
pub(crate) fn identity(file: &Metadata) -> Option<Identity> {
    cfg!(unix).then(|| (file.dev(), file.ino()))
}

pub fn identity_at(path: &Path) -> Option<Identity> {
    identity(&Metadata::from_just_metadata(path.metadata().ok()?))
}

pub fn has_other_names(file: &Path) -> bool {
    let metadata = file.metadata().map(Metadata::from_just_metadata);
    cfg!(unix) && metadata.is_ok_and(|it| it.is_file() && it.nlink() > 1)
}
