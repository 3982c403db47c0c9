//! Putting files back. We are not confined, and a command may have left links anywhere, so a path is
//! reached a folder at a time and past no link.

use super::Limits;
use super::scan::{self, Entry, Scanner, Version, Why, path_from};
use super::show::{label, reason};
use super::tables::{Difference, Tables, are_alike};
use crate::host::{open, save};
use anyhow::Result;
use cap_std::fs::Dir;
use std::ffi::OsStr;
use std::io::{ErrorKind, Read};
use std::path::Path;

/// What an undo does with a path.
#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Restored,
    /// The turn made it.
    Deleted,
    /// Someone has put it back already.
    AsItWas,
    /// Someone has changed it since the turn, so it stays as it is.
    ChangedSince,
    /// There is no copy, for this reason.
    LeftOut(&'static str),
    /// With the error.
    Failed(String),
}

pub fn foresee(root: &Path, differences: &[Difference], limits: Limits) -> Vec<(String, Fate)> {
    let scanner = Scanner::new(root, limits);
    differences.iter().map(|it| (label(it), fate(it, &present(it, &scanner)))).collect()
}

/// Each file is judged again, because the user may have taken minutes to agree.
pub fn all(
    tables: &Tables,
    root: &Path,
    differences: &[Difference],
    limits: Limits,
) -> Vec<(String, Fate)> {
    let scanner = Scanner::new(root, limits);
    // A folder can be deleted only after its files, and must be made before them.
    let new = differences.iter().rev().filter(|it| it.before.is_none());
    let mut fates = Vec::new();
    for difference in new.chain(differences.iter().filter(|it| it.before.is_some())) {
        let now = present(difference, &scanner);
        let mut fate = fate(difference, &now);
        if matches!(fate, Fate::Restored | Fate::Deleted)
            && let Err(error) = put_back(difference, now.as_ref(), &scanner, tables)
        {
            let kind = error.downcast_ref::<std::io::Error>().map(std::io::Error::kind);
            fate = match kind {
                Some(ErrorKind::DirectoryNotEmpty) => Fate::LeftOut("it holds files that stay"),
                _ if is_blocked(&difference.path, &scanner) => Fate::ChangedSince,
                _ => Fate::Failed(format!("{error:#}")),
            };
        }
        fates.push((label(difference), fate));
    }
    fates.sort_by(|a, b| a.0.cmp(&b.0));
    fates
}

/// Three versions decide: the one `before` the turn, the one `after` it, and the one there `now`.
fn fate(difference: &Difference, now: &Option<Entry>) -> Fate {
    let Difference { before, after, .. } = difference;
    if are_alike(now, before) {
        return Fate::AsItWas;
    }
    if let Some(why) = difference.why_left_out() {
        return Fate::LeftOut(reason(why));
    }
    if !are_alike(now, after) {
        return Fate::ChangedSince;
    }
    if before.is_some() { Fate::Restored } else { Fate::Deleted }
}

fn present(difference: &Difference, scanner: &Scanner) -> Option<Entry> {
    let mut sighting = scanner.look_exactly(&difference.path, false)?;
    // With no copy to compare it with, it is known by its stamp.
    let why: Option<Why> = difference.after.as_ref().and_then(Entry::left_out);
    sighting.left_out = why.or(sighting.left_out);
    Some(scanner.read(&difference.path, &sighting, None).0)
}

fn put_back(
    it: &Difference,
    now: Option<&Entry>,
    scanner: &Scanner,
    tables: &Tables,
) -> Result<()> {
    let (root, name) = (scanner.root, it.path.file_name().unwrap_or_default());
    let folder = open::folder(root, &root.join(it.path.parent().unwrap_or(&it.path)), true)?;
    let Some(before) = &it.before else { return remove(&folder, name) };
    let content = before.hash().map(|hash| tables.content(hash)).transpose()?.unwrap_or_default();
    match before.version {
        Version::File { mode, .. } => {
            // A name that the turn has given to another file must not be written through.
            let is_borrowed = now.is_some_and(|now| {
                now.is_shared && (!before.is_shared || now.inode != before.inode)
            });
            match open::file(&folder, name, true, &scanner.protected) {
                Ok(file) if !is_borrowed => {
                    let mut present = Vec::new();
                    (&file).take(scanner.limits.file_bytes).read_to_end(&mut present)?;
                    save::replace(&folder, name, &file, &present, &content)?;
                }
                _ if is_folder(&folder, name) => {
                    folder.remove_dir(name)?;
                    save::create(&folder, name, &content)?;
                }
                _ => save::create(&folder, name, &content)?,
            }
            set_mode(&folder, name, mode)
        }
        Version::Folder { mode } => {
            if !is_folder(&folder, name) {
                remove(&folder, name)?;
                folder.create_dir(name)?;
            }
            set_mode(&folder, name, mode)
        }
        Version::Link { .. } => {
            remove(&folder, name)?;
            link(&folder, name, &path_from(content))
        }
        Version::LeftOut { .. } => Ok(()),
    }
}

/// Whether something else now stands where a folder above `path` was.
fn is_blocked(path: &Path, scanner: &Scanner) -> bool {
    let mut above = path.ancestors().skip(1).filter_map(|it| scanner.look(it, false));
    above.any(|it| !it.metadata.is_dir())
}

fn is_folder(folder: &Dir, name: &OsStr) -> bool {
    folder.symlink_metadata(name).is_ok_and(|it| it.is_dir())
}

/// A folder goes only if it is empty.
fn remove(folder: &Dir, name: &OsStr) -> Result<()> {
    match folder.symlink_metadata(name) {
        Ok(found) if found.is_dir() => Ok(folder.remove_dir(name)?),
        Ok(_) => Ok(folder.remove_file(name)?),
        Err(_) => Ok(()),
    }
}

fn set_mode(folder: &Dir, name: &OsStr, mode: u32) -> Result<()> {
    let metadata = folder.symlink_metadata(name)?;
    if scan::mode(&metadata) == mode {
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
