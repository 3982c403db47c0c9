//! Makes the copy of git's folder that a command works on. Only the small files that git rewrites are
//! copied. The rest, with the settings and the hooks, is the real thing, read-only.

use super::plumbing::{Git, private_folder};
use crate::bubblewrap::marked_index;
use crate::policy::Access;
use crate::setup::Mount;
use anyhow::Result;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use walkdir::WalkDir;

/// These folders are copied whole.
const COPIED: [&str; 4] = ["info", "logs", "refs", "reftable"];
/// These files are not copied, so that a command that tries to change one is told that it can't.
const FIXED: [&str; 4] = ["commondir", "config", "config.worktree", "gitdir"];
/// Git would want to write in these, and does well without them.
const LEFT_OUT: [&str; 2] = ["objects", "rr-cache"];
/// The name under which the copy has the real objects.
const BORROWED: &str = "borrowed-objects";

pub struct Copy {
    /// Git, with the copy in the place of the real folder.
    pub git: Git,
    /// The copy of the folder that has the index.
    pub own_folder: PathBuf,
    _folders: TempDir,
}

impl Copy {
    /// `objects` is the folder of objects that the command may read.
    pub fn of(real: &Git, objects: &Path) -> Result<Self> {
        let folders = private_folder()?;
        let mut git = real.clone();
        git.mounts.clear();
        let mut own_folder = PathBuf::new();
        // A linked worktree has a folder of its own, inside the one that all the worktrees share.
        for (number, folder) in real.repository.folders.iter().enumerate() {
            own_folder = folders.path().join(number.to_string());
            git.mounts
                .extend(copy_folder(folder, &own_folder, &real.protections.hidden)?);
        }

        let shared = folders.path().join("0");
        fs::create_dir_all(shared.join("objects/info"))?;
        fs::write(
            shared.join("objects/info/alternates"),
            format!("../{BORROWED}\n"),
        )?;
        git.mounts.push(Mount::new(
            objects,
            real.repository.folders[0].join(BORROWED),
            Access::Read,
        ));

        ignore_hidden_files(&shared, real)?;
        if let Some((_, marked)) = marked_index(&real.protections, real.view()) {
            fs::write(own_folder.join("index"), marked)?;
        }
        Ok(Self {
            git,
            own_folder,
            _folders: folders,
        })
    }
}

/// Fills `copy` from `real`, and returns the mounts that put it in its place. A link is never
/// followed, since a stranger's repository can have one to any file.
fn copy_folder(real: &Path, copy: &Path, hidden: &[PathBuf]) -> Result<Vec<Mount>> {
    fs::create_dir(copy)?;
    let mut mounts = vec![Mount::new(copy, real, Access::Write)];
    for entry in real.read_dir()?.flatten() {
        let is_among = |names: &[&str]| names.iter().any(|name| entry.file_name() == *name);
        let path = entry.path();
        let kind = entry.file_type()?;
        if kind.is_symlink() {
            // People link `hooks` to a folder of the project. The link is followed only in the sandbox.
            if !is_among(&COPIED) && !is_among(&LEFT_OUT) && !is_among(&["index", BORROWED]) {
                std::os::unix::fs::symlink(path.read_link()?, copy.join(entry.file_name()))?;
            }
        } else if is_among(&LEFT_OUT) {
            continue;
        } else if is_among(&COPIED)
            || kind.is_file() && !is_among(&FIXED) && !hidden.contains(&path)
        {
            copy_tree(&path, &copy.join(entry.file_name()))?;
        } else if kind.is_dir() || kind.is_file() {
            mounts.push(Mount::new(&path, &path, Access::Read));
        }
    }
    Ok(mounts)
}

fn copy_tree(source: &Path, target: &Path) -> Result<()> {
    let walk = WalkDir::new(source).follow_root_links(false).into_iter();
    // These logs are many, and only a fetch would add to them.
    for entry in walk
        .filter_entry(|it| !it.path().ends_with("logs/refs/remotes"))
        .flatten()
    {
        let mut copy = target.to_owned();
        copy.extend(entry.path().strip_prefix(source)?);
        if entry.file_type().is_dir() {
            fs::create_dir(copy)?;
        } else if entry.file_type().is_file()
            && let Ok(mut file) = File::open(entry.path())
        {
            let mut copy = File::create(copy)?;
            std::io::copy(&mut file, &mut copy)?;
            // Git tells by the index's own time which files it must look at again.
            copy.set_modified(file.metadata()?.modified()?)?;
        }
    }
    Ok(())
}

/// Or `git add -A` would add the line of comment that stands in for a hidden file.
fn ignore_hidden_files(shared: &Path, real: &Git) -> Result<()> {
    fs::create_dir_all(shared.join("info"))?;
    let mut list = File::options()
        .create(true)
        .append(true)
        .open(shared.join("info/exclude"))?;
    for path in &real.protections.hidden {
        if let Ok(path) = path.strip_prefix(&real.repository.top) {
            let path = path.to_string_lossy().replace('\n', "?");
            write!(
                list,
                "\n/{}",
                regex::regex!(r"[\\*\[ ]").replace_all(&path, r"\$0")
            )?;
        }
    }
    Ok(())
}
