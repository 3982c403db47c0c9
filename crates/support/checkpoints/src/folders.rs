//! Opens a workspace's folders. We are not confined, and a command may have left links anywhere, so
//! a folder is reached one level at a time and past no link.

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata};
use secrets::open;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// To keep every level open would run out of file descriptors in a deep tree. To keep none would
/// mean a walk from the top for each path.
const KEPT_EVERY: usize = 128;

pub struct Folders<'a> {
    root: &'a Path,
    /// The folder that was last opened, and a few of those above it. The outermost comes first.
    kept: Mutex<Vec<(PathBuf, Arc<Dir>)>>,
}

impl<'a> Folders<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self {
            root,
            kept: Mutex::default(),
        }
    }

    pub fn open(&self, path: &Path) -> io::Result<Arc<Dir>> {
        self.descend(path, |_, _| Ok(()))
    }

    /// The same, but not if the disk finds it only by ignoring case.
    pub fn open_exactly(&self, path: &Path) -> io::Result<Arc<Dir>> {
        self.descend(path, |folder, name| match is_spelt_so(folder, name) {
            true => Ok(()),
            false => Err(ErrorKind::NotFound.into()),
        })
    }

    /// The same, but it makes those that are missing.
    pub fn create(&self, path: &Path) -> io::Result<Arc<Dir>> {
        self.descend(path, |folder, name| match folder.symlink_metadata(name) {
            Ok(_) => Ok(()),
            Err(_) => folder.create_dir(name),
        })
    }

    /// Up to `most` of a folder's entries. They are sorted, so that the same folders get the room in
    /// every scan.
    pub fn entries(&self, path: &Path, most: usize) -> io::Result<Vec<(OsString, Metadata)>> {
        let folder = self.open(path)?;
        let mut names = Vec::new();
        for entry in folder.entries()?.take(most) {
            names.push(entry?.file_name());
        }
        names.sort();
        let mut entries = Vec::with_capacity(names.len());
        for name in names {
            match folder.symlink_metadata(&name) {
                Ok(metadata) => entries.push((name, metadata)),
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                // Windows won't describe a file that another program has locked.
                Err(_) if cfg!(windows) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(entries)
    }

    /// `prepare` is called before each level is opened.
    fn descend(
        &self,
        path: &Path,
        prepare: impl Fn(&Dir, &OsStr) -> io::Result<()>,
    ) -> io::Result<Arc<Dir>> {
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        kept.retain(|(above, _)| path.starts_with(above));
        let (mut reached, mut folder) = match kept.pop() {
            Some(nearest) => nearest,
            None => (
                PathBuf::new(),
                Arc::new(open::folder(self.root, self.root, false)?),
            ),
        };
        for (depth, name) in path.iter().enumerate().skip(reached.iter().count()) {
            if depth.is_multiple_of(KEPT_EVERY) {
                kept.push((reached.clone(), folder.clone()));
            }
            prepare(&folder, name)?;
            folder = Arc::new(folder.open_dir_nofollow(name)?);
            reached.push(name);
        }
        kept.push((reached, folder.clone()));
        Ok(folder)
    }
}

/// False if `folder` has `name` only in another case. The folder is listed only when in doubt.
pub fn is_spelt_so(folder: &Dir, name: &OsStr) -> bool {
    let twins = [name.to_ascii_lowercase(), name.to_ascii_uppercase()];
    let is_there = |twin: &OsString| twin != name && folder.symlink_metadata(twin).is_ok();
    let listed = || folder.entries().into_iter().flatten().flatten();
    name.is_ascii() && !twins.iter().any(is_there) || listed().any(|it| it.file_name() == name)
}

/// The folder that `path` is in. The workspace itself is the empty path.
pub fn parent_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

/// As `Path::join`, which allocates twice. A scan joins three paths for each file, on several threads.
pub fn joined(folder: &Path, rest: impl AsRef<OsStr>) -> PathBuf {
    let rest = rest.as_ref();
    let mut path = PathBuf::with_capacity(folder.as_os_str().len() + 1 + rest.len());
    path.push(folder);
    path.push(rest);
    path
}
