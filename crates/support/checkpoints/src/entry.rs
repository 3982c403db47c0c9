//! What is known of one path at one moment, and how two such entries differ.

use cap_std::fs::Metadata;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

/// By path from the workspace.
pub type Files = HashMap<PathBuf, Entry>;

/// Which file it is, under any name: its inode, and when it was made. The inode alone won't do,
/// because a deleted file's is soon given to a new one. Windows doesn't say.
pub type Identity = (u64, Option<u64>);

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Entry {
    pub version: Version,
    /// Empty if a change might not show in it.
    pub stamp: String,
    /// Whether the file has other names, which a write through this one would change too.
    pub is_shared: bool,
    pub inode: Option<u64>,
    /// Only what is left out has these two times. They let us know it again after a rename.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub born: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub written: Option<u64>,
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

/// Why there is no copy. `show::reason` has a sentence for each.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Serialize)]
pub enum Why {
    /// Found only in what an earlier release has stored.
    Ignored,
    Secret,
    Large,
    NoRoom,
    Unreadable,
    Moved,
    Build,
    Git,
    Deep,
    Late,
}

/// What became of a path. `None` where there was nothing.
#[derive(Clone)]
pub struct Difference {
    pub path: PathBuf,
    pub before: Option<Entry>,
    pub after: Option<Entry>,
}

impl Entry {
    pub fn new(version: Version, metadata: &Metadata) -> Self {
        Self {
            version,
            stamp: String::new(),
            is_shared: is_shared(metadata),
            inode: inode(metadata),
            born: None,
            written: None,
        }
    }

    /// Of a folder, we notice whether it is there. If it may hold the user's own files, we also notice
    /// one coming or going at its top.
    pub fn without_a_copy(why: Why, metadata: &Metadata) -> Self {
        let stamp = if metadata.is_dir() {
            String::new()
        } else {
            stamp(metadata)
        };
        let is_watched = !metadata.is_dir() || matches!(why, Why::NoRoom | Why::Deep);
        let written = nanoseconds(metadata.modified()).filter(|_| is_watched);
        let born = nanoseconds(metadata.created());
        Self {
            born,
            written,
            ..Self::new(Version::LeftOut { why, stamp }, metadata)
        }
    }

    pub fn left_out(&self) -> Option<Why> {
        if let Version::LeftOut { why, .. } = self.version {
            Some(why)
        } else {
            None
        }
    }

    pub fn hash(&self) -> Option<&str> {
        match &self.version {
            Version::File { hash, .. } | Version::Link { hash } => Some(hash),
            _ => None,
        }
    }

    pub fn identity(&self) -> Option<Identity> {
        Some((self.inode?, self.born))
    }

    /// Equal for two entries without a copy that are one file with one content. Unlike the stamp, it
    /// is not moved by a new name or a new owner.
    pub fn fingerprint(&self) -> Option<(Identity, Option<u64>)> {
        self.left_out().filter(|why| *why != Why::Late)?;
        Some((self.identity()?, self.written))
    }

    pub fn is_folder(&self) -> bool {
        match &self.version {
            Version::LeftOut { stamp, .. } => stamp.is_empty(),
            version => matches!(version, Version::Folder { .. }),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        // A `.git` that has been deleted and made again is not the one that was there.
        let is_the_same = self.identity() == other.identity() && self.written == other.written;
        let is_known_by_times = self.is_folder() && self.born.is_some();
        self.version == other.version && (is_the_same || !is_known_by_times)
    }
}

impl Difference {
    /// A file that had a copy can be put back over one that has none, if the undo may make one.
    pub fn why_left_out(&self) -> Option<Why> {
        let Some(before) = &self.before else {
            return self.after.as_ref()?.left_out();
        };
        let must_stay = |why: &Why| matches!(why, Why::Secret | Why::Moved | Why::Git);
        before
            .left_out()
            .or_else(|| self.after.as_ref()?.left_out().filter(must_stay))
    }
}

pub fn are_alike(one: &Option<Entry>, other: &Option<Entry>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.is_like(other),
        _ => one.is_none() && other.is_none(),
    }
}

pub fn hash(bytes: &[u8]) -> String {
    digest(&SHA256, bytes)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

pub fn stamp(metadata: &Metadata) -> String {
    format!(
        "{} {}",
        metadata.len(),
        since_1970(changed(metadata)).as_nanos()
    )
}

/// Quicker than to make a stamp and compare the two.
pub fn is_stamp_of(stamp: &str, metadata: &Metadata) -> bool {
    let Some((bytes, time)) = stamp.split_once(' ') else {
        return false;
    };
    bytes.parse() == Ok(metadata.len())
        && time.parse() == Ok(since_1970(changed(metadata)).as_nanos())
}

/// A disk's clock moves in ticks, and a second change within one tick leaves the stamp as it was.
pub fn has_settled(metadata: &Metadata) -> bool {
    let counts_whole_seconds = since_1970(changed(metadata)).subsec_nanos() == 0;
    let tick = Duration::from_millis(if counts_whole_seconds { 2000 } else { 50 });
    changed(metadata).elapsed().is_ok_and(|age| age > tick)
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
    metadata
        .modified()
        .map_or(SystemTime::UNIX_EPOCH, |time| time.into_std())
}

pub fn mode(metadata: &Metadata) -> u32 {
    #[cfg(unix)]
    return cap_std::fs::MetadataExt::mode(metadata) & 0o7777;
    #[cfg(not(unix))]
    u32::from(metadata.permissions().readonly())
}

pub fn identity(metadata: &Metadata) -> Option<Identity> {
    Some((inode(metadata)?, nanoseconds(metadata.created())))
}

pub fn is_shared(metadata: &Metadata) -> bool {
    cfg!(unix) && metadata.is_file() && cap_fs_ext::MetadataExt::nlink(metadata) > 1
}

/// The reverse of `into_encoded_bytes`. On Unix a name is any bytes, as from a ZIP file in GBK.
pub fn path_from(bytes: Vec<u8>) -> PathBuf {
    #[cfg(unix)]
    return <std::ffi::OsString as std::os::unix::ffi::OsStringExt>::from_vec(bytes).into();
    #[cfg(not(unix))]
    String::from_utf8_lossy(&bytes).into_owned().into()
}

fn inode(metadata: &Metadata) -> Option<u64> {
    cfg!(unix).then(|| cap_fs_ext::MetadataExt::ino(metadata))
}

fn nanoseconds(time: std::io::Result<cap_std::time::SystemTime>) -> Option<u64> {
    time.ok()
        .map(|time| since_1970(time.into_std()).as_nanos() as u64)
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(SystemTime::UNIX_EPOCH)
        .unwrap_or_default()
}
