//! A file can have many names. These find where one really is, and which file it is.

use cap_fs_ext::MetadataExt;
use cap_std::fs::Metadata;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf, Prefix, PrefixComponent};

/// The device and the inode.
pub type Identity = (u64, u64);

/// Follows links a part at a time, so that neither `link/..` nor `missing/../link` slips by.
/// `None` for a link that leads nowhere: writing through it could create a file anywhere. Unless
/// `base` is empty, also for a path on another computer, or to a device.
pub fn follow(base: &Path, path: &Path) -> Option<PathBuf> {
    let mut real = base.to_owned();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir => _ = real.pop(),
            Component::Prefix(prefix) if is_foreign(prefix, base) => return None,
            Component::Prefix(_) | Component::RootDir => real.push(part),
            Component::Normal(name) => {
                real.push(name);
                if real.symlink_metadata().is_ok() {
                    real = real_path(&real)?;
                }
            }
        }
    }
    Some(real)
}

/// Only to look at `\\server\share` makes Windows send that server the user's login.
fn is_foreign(prefix: PrefixComponent, base: &Path) -> bool {
    let share = |prefix: PrefixComponent| match prefix.kind() {
        Prefix::UNC(server, share) | Prefix::VerbatimUNC(server, share) => {
            Some((plain(server), plain(share)))
        }
        _ => None,
    };
    let Some(Component::Prefix(ours)) = base.components().next() else {
        return false;
    };
    let is_a_drive = matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_));
    let is_our_share = share(ours).is_some() && share(ours) == share(prefix);
    !is_a_drive && !is_our_share
}

/// dunce leaves `\\?\` before a long path, which then would not start as its own folder does. Rust
/// adds that again by itself where Windows needs it.
fn real_path(path: &Path) -> Option<PathBuf> {
    const MAX_SHORT_PATH: usize = 260;
    let real = dunce::canonicalize(path).ok()?;
    let long = real.to_str().filter(|text| text.len() > MAX_SHORT_PATH);
    let bare = long.and_then(|text| text.strip_prefix(r"\\?\"));
    match bare.map(Path::new).filter(|bare| bare.is_absolute()) {
        Some(bare) => Some(bare.to_owned()),
        None => Some(real),
    }
}

/// The same as [`follow`] for an absolute path of our own. Its folder is nearly always there, and to find that in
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

/// Whether `path` is `place`, or is in it. A name that does not exist yet keeps the case in which it
/// was given, and on macOS and Windows `.NPMRC` would become the user's `.npmrc`.
pub fn is_within(path: &Path, place: &Path) -> bool {
    if cfg!(target_os = "linux") {
        return path.starts_with(place);
    }
    let mut parts = path.iter();
    place.iter().all(|wanted| {
        parts
            .next()
            .is_some_and(|part| part.eq_ignore_ascii_case(wanted))
    })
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
