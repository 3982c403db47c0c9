//! Looks at one path, and reads it. Only a file whose stamp has changed since the last scan is read.

use crate::entry::{self, Entry, Version, Why};
use crate::folders::{Folders, is_spelt_so, joined, name_of, parent_of};
use crate::limits::Limits;
use anyhow::{Result, ensure};
use cap_std::fs::Metadata;
use secrets::paths::is_env_file;
use secrets::protected::Protected;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A path that exists, and has not been read.
pub struct Sighting {
    /// Boxed, because it is large, and a listing moves it several times.
    pub metadata: Box<Metadata>,
    pub left_out: Option<Why>,
    /// Such a file gets a copy only if there is room to spare.
    pub is_ignored: bool,
    /// Whether the last scan has a copy of it as it is now. Only `compare_with` sets this.
    has_a_copy: bool,
}

pub struct Scanner<'a> {
    pub root: &'a Path,
    pub limits: Limits,
    pub protected: Protected,
    pub folders: Folders<'a>,
    /// The protected paths that are in the workspace, from there. The outermost come first.
    own: Vec<PathBuf>,
}

impl<'a> Scanner<'a> {
    pub fn new(root: &'a Path, limits: Limits) -> Self {
        let protected = Protected::around(root);
        let inside = protected
            .paths
            .iter()
            .filter_map(|path| path.strip_prefix(root).ok());
        let mut own = Vec::from_iter(inside.map(Path::to_owned));
        own.sort();
        Self {
            root,
            limits,
            protected,
            folders: Folders::new(root),
            own,
        }
    }

    /// `None` if there is nothing at `path`, or if the way to it leads through a link.
    pub fn look(&self, path: &Path) -> Option<Sighting> {
        let folder = self.folders.open(path.parent()?).ok()?;
        self.judge(path, folder.symlink_metadata(name_of(path)).ok()?)
    }

    /// The same, but also `None` if the disk has found it only by ignoring case. Otherwise a file
    /// that is renamed from `a` to `A` would seem to be there twice, and its undo would delete it.
    pub fn look_exactly(&self, path: &Path) -> Option<Sighting> {
        let folder = self.folders.open_exactly(path.parent()?).ok()?;
        self.look(path)
            .filter(|_| is_spelt_so(&folder, name_of(path)))
    }

    /// `None` for what is in the agent's own folder, which changes all the time.
    pub fn judge(&self, path: &Path, metadata: Metadata) -> Option<Sighting> {
        let own = self.own.iter().find(|it| path.starts_with(it));
        if own.is_some_and(|own| own != path) {
            return None;
        }
        // A folder of secrets is gone through like any other, so that a change in it can be named.
        let holds_secrets = !metadata.is_dir() && self.is_secret(path);
        let is_another_name =
            self.protected.has_file(&metadata) || self.protected.has_secret_file(&metadata);
        let left_out = if own.is_some() || holds_secrets || is_another_name {
            Some(Why::Secret)
        } else if name_of(path) == ".git" {
            Some(Why::Git)
        } else if metadata.is_file() && metadata.len() > self.limits.file_bytes {
            Some(Why::Large)
        } else {
            None
        };
        Some(Sighting {
            metadata: metadata.into(),
            left_out,
            is_ignored: false,
            has_a_copy: false,
        })
    }

    pub fn is_secret(&self, path: &Path) -> bool {
        is_env_file(path) || self.protected.is_secret(&joined(self.root, path))
    }

    /// The entry for a path, and its content if it has one that may be copied.
    pub fn read(&self, path: &Path, sighting: &Sighting) -> (Entry, Option<Vec<u8>>) {
        let metadata = &sighting.metadata;
        if let Some(why) = sighting.left_out {
            return (Entry::without_a_copy(why, metadata), None);
        }
        let mode = entry::mode(metadata);
        if metadata.is_dir() {
            return (Entry::new(Version::Folder { mode }, metadata), None);
        }
        // This is asked before the read, so that any later change moves the stamp.
        let is_settled = entry::has_settled(metadata);
        let Ok(content) = self.content(path, metadata) else {
            return (Entry::without_a_copy(Why::Unreadable, metadata), None);
        };
        let hash = entry::hash(&content);
        let version = match metadata.is_symlink() {
            true => Version::Link { hash },
            false => Version::File { hash, mode },
        };
        let stamp = if is_settled {
            entry::stamp(metadata)
        } else {
            String::new()
        };
        (
            Entry {
                stamp,
                ..Entry::new(version, metadata)
            },
            Some(content),
        )
    }

    fn content(&self, path: &Path, metadata: &Metadata) -> Result<Vec<u8>> {
        let folder = self.folders.open(parent_of(path))?;
        let name = name_of(path);
        if metadata.is_symlink() {
            return Ok(folder
                .read_link_contents(name)?
                .into_os_string()
                .into_encoded_bytes());
        }
        let file = self.protected.open(&folder, name, false)?;
        let mut bytes = Vec::new();
        file.take(self.limits.file_bytes + 1)
            .read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= self.limits.file_bytes, "it has grown");
        Ok(bytes)
    }
}

impl Sighting {
    /// What a copy of it takes.
    pub fn bytes(&self) -> u64 {
        if self.left_out.is_none() && self.metadata.is_file() {
            self.metadata.len()
        } else {
            0
        }
    }

    pub fn compare_with(&mut self, known: &Entry) {
        self.has_a_copy =
            known.hash().is_some() && entry::is_stamp_of(&known.stamp, &self.metadata);
    }

    /// If so, it need not be read.
    pub fn is_unchanged(&self) -> bool {
        self.has_a_copy && self.left_out.is_none()
    }
}
