//! What a workspace holds. Only a file whose stamp has changed since the last scan is read.

use super::{Limits, Scope};
use crate::host::protected::{Protected, is_env_file};
use crate::host::{open, walk};
use anyhow::{Result, ensure};
use aws_lc_rs::digest::{SHA256, digest};
use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::ffi::OsString;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

/// By path from the workspace.
pub type Files = HashMap<PathBuf, Entry>;

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Entry {
    pub version: Version,
    /// Empty if a change might not show in it.
    pub stamp: String,
    /// Whether the file has other names, which a write through this one would change too.
    pub is_shared: bool,
    /// Which file it is, under any name. Windows doesn't say.
    pub inode: Option<u64>,
}

/// Equal for two that are the same to their user.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
#[serde(tag = "kind")]
pub enum Version {
    File { hash: String, mode: u32 },
    Link { hash: String },
    Folder { mode: u32 },
    LeftOut { why: Why, stamp: String },
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Why {
    Ignored,
    Secret,
    Large,
    NoRoom,
    Unreadable,
    Moved,
}

/// A path that exists, and has not been read.
pub struct Sighting {
    pub metadata: Metadata,
    pub left_out: Option<Why>,
}

pub struct Scanner<'a> {
    pub root: &'a Path,
    pub limits: Limits,
    pub protected: Protected,
    /// Those of its paths that are in the workspace, from there. The outermost come first.
    own: Vec<PathBuf>,
}

impl Entry {
    pub fn left_out(&self) -> Option<Why> {
        if let Version::LeftOut { why, .. } = self.version { Some(why) } else { None }
    }

    pub fn hash(&self) -> Option<&str> {
        match &self.version {
            Version::File { hash, .. } | Version::Link { hash } => Some(hash),
            _ => None,
        }
    }
}

impl Version {
    pub fn is_folder(&self) -> bool {
        match self {
            Version::LeftOut { stamp, .. } => stamp.is_empty(),
            _ => matches!(self, Version::Folder { .. }),
        }
    }
}

impl<'a> Scanner<'a> {
    pub fn new(root: &'a Path, limits: Limits) -> Self {
        let protected = Protected::around(root);
        let inside = protected.paths.iter().filter_map(|path| path.strip_prefix(root).ok());
        let mut own = Vec::from_iter(inside.map(Path::to_owned));
        own.sort();
        Self { root, limits, protected, own }
    }

    /// It stops at one entry over the limit.
    pub fn list(&self, scope: &Scope) -> Result<HashMap<PathBuf, Sighting>> {
        let mut found = HashMap::new();
        if let Scope::File(file) = scope {
            let ignored = walk::first_ignored(self.root, &self.root.join(file));
            for path in Path::new(file).ancestors() {
                let is_ignored =
                    ignored.as_ref().is_some_and(|it| self.root.join(path).starts_with(it));
                found.extend(self.look(path, is_ignored).map(|it| (path.to_owned(), it)));
            }
            return Ok(found);
        }
        walk::walk_all(self.root, self.root, usize::MAX, |entry| {
            let path = entry.path.strip_prefix(self.root).unwrap_or(&entry.path);
            let metadata = entry.folder.symlink_metadata(path.file_name().unwrap_or_default());
            let sighting = metadata.ok().and_then(|it| self.judge(path, it, entry.is_ignored));
            found.extend(sighting.map(|it| (path.to_owned(), it)));
            match found.len() > self.limits.entries {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        })?;
        Ok(found)
    }

    /// `None` if there is nothing at `path`, or if the way to it leads through a link.
    pub fn look(&self, path: &Path, is_ignored: bool) -> Option<Sighting> {
        let folder = open::folder(self.root, &self.root.join(path.parent()?), false).ok()?;
        self.judge(path, folder.symlink_metadata(path.file_name()?).ok()?, is_ignored)
    }

    /// The same, but also `None` if the disk has found it only by ignoring case. Otherwise a file
    /// that is renamed from `a` to `A` would seem to be there twice, and its undo would delete it.
    pub fn look_exactly(&self, path: &Path, is_ignored: bool) -> Option<Sighting> {
        let is_spelt_so = |path: &Path| {
            let (real, name) = (self.root.join(path), path.file_name().unwrap_or_default());
            let twins = [name.to_ascii_lowercase(), name.to_ascii_uppercase()];
            let is_there = |twin: &OsString| real.with_file_name(twin).symlink_metadata().is_ok();
            let listed = || real.with_file_name("").read_dir().into_iter().flatten().flatten();
            name.is_empty()
                || name.is_ascii() && !twins.iter().any(|twin| twin != name && is_there(twin))
                || listed().any(|entry| entry.file_name() == name)
        };
        self.look(path, is_ignored).filter(|_| path.ancestors().all(is_spelt_so))
    }

    /// `None` for what is in the agent's own folder, which changes all the time.
    fn judge(&self, path: &Path, metadata: Metadata, is_ignored: bool) -> Option<Sighting> {
        let (own, is_folder) = (self.own.iter().find(|it| path.starts_with(it)), metadata.is_dir());
        if own.is_some_and(|own| own != path) {
            return None;
        }
        let is_secret = own.is_some() || is_env_file(path) && !is_folder;
        let left_out = if is_secret || self.protected.has_file(&metadata) {
            Some(Why::Secret)
        } else if is_ignored {
            Some(Why::Ignored)
        } else if metadata.is_file() && metadata.len() > self.limits.file_bytes {
            Some(Why::Large)
        } else if is_folder && self.root.join(path).read_dir().is_err() {
            Some(Why::Unreadable)
        } else {
            None
        };
        Some(Sighting { metadata, left_out })
    }

    /// The entry for a path, and its content if that had to be read.
    pub fn read(
        &self,
        path: &Path,
        it: &Sighting,
        known: Option<&Entry>,
    ) -> (Entry, Option<Vec<u8>>) {
        let (metadata, stamp) = (&it.metadata, stamp(&it.metadata));
        let is_the_same = |known: &&Entry| known.stamp == stamp && known.hash().is_some();
        if let Some(known) = known.filter(|_| it.left_out.is_none()).filter(is_the_same) {
            return (known.clone(), None);
        }
        let is_settled = has_settled(metadata); // asked first: a later change then moves the stamp
        let is_wanted = it.left_out.is_none() && !metadata.is_dir();
        let content = is_wanted.then(|| self.content(path, metadata).ok()).flatten();
        let version = match &content {
            Some(target) if metadata.is_symlink() => Version::Link { hash: hash(target) },
            Some(bytes) => Version::File { hash: hash(bytes), mode: mode(metadata) },
            None if metadata.is_dir() && it.left_out.is_none() => {
                Version::Folder { mode: mode(metadata) }
            }
            None => left_out(it.left_out.unwrap_or(Why::Unreadable), metadata),
        };
        let stamp = if is_settled && content.is_some() { stamp } else { String::new() };
        let inode = cfg!(unix).then(|| cap_fs_ext::MetadataExt::ino(metadata));
        (Entry { version, stamp, is_shared: is_shared(metadata), inode }, content)
    }

    fn content(&self, path: &Path, metadata: &Metadata) -> Result<Vec<u8>> {
        let folder =
            open::folder(self.root, &self.root.join(path.parent().unwrap_or(path)), false)?;
        let name = path.file_name().unwrap_or_default();
        if metadata.is_symlink() {
            return Ok(folder.read_link_contents(name)?.into_os_string().into_encoded_bytes());
        }
        let (file, mut bytes) = (open::file(&folder, name, false, &self.protected)?, Vec::new());
        file.take(self.limits.file_bytes + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= self.limits.file_bytes, "it has grown");
        Ok(bytes)
    }
}

impl Sighting {
    /// What a copy of it takes.
    pub fn bytes(&self) -> u64 {
        if self.left_out.is_none() && self.metadata.is_file() { self.metadata.len() } else { 0 }
    }
}

/// Of a folder that is left out, we only notice whether it is there.
pub fn left_out(why: Why, metadata: &Metadata) -> Version {
    Version::LeftOut { why, stamp: if metadata.is_dir() { String::new() } else { stamp(metadata) } }
}

fn hash(bytes: &[u8]) -> String {
    digest(&SHA256, bytes).as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn stamp(metadata: &Metadata) -> String {
    format!("{} {}", metadata.len(), since_1970(changed(metadata)).as_nanos())
}

/// A disk's clock moves in ticks, and a second change within one tick leaves the stamp as it was.
fn has_settled(metadata: &Metadata) -> bool {
    let counts_whole_seconds = since_1970(changed(metadata)).subsec_nanos() == 0;
    let tick = Duration::from_millis(if counts_whole_seconds { 2000 } else { 50 });
    changed(metadata).elapsed().is_ok_and(|age| age > tick)
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default()
}

/// Unix has a time that a rename moves too, and that no command can set back.
pub fn changed(metadata: &Metadata) -> SystemTime {
    #[cfg(unix)]
    {
        use cap_std::fs::MetadataExt;
        let age = Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32);
        SystemTime::UNIX_EPOCH + age
    }
    #[cfg(not(unix))]
    metadata.modified().map_or(SystemTime::UNIX_EPOCH, |time| time.into_std())
}

pub fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return cap_std::fs::MetadataExt::mode(metadata) & 0o7777;
    #[cfg(not(unix))]
    u32::from(metadata.permissions().readonly())
}

fn is_shared(metadata: &Metadata) -> bool {
    cfg!(unix) && metadata.is_file() && cap_fs_ext::MetadataExt::nlink(metadata) > 1
}

/// The reverse of `into_encoded_bytes`. On Unix a name is any bytes, as from a ZIP file in GBK.
pub fn path_from(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&bytes).into_owned().into()
}
