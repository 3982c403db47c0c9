//! Git's index can mark an entry as "skip the working tree" or as "intended to be added". We carry
//! entries between two indexes without their marks, so each mark needs care of its own.

use super::checks::id_of;
use super::plumbing::Git;
use super::state::{Entry, State};
use anyhow::Result;
use std::collections::BTreeSet;

/// Lists what a commit would hold now. That leaves out the files that are only intended.
const TO_BE_COMMITTED: &str = "git diff-index --cached --name-only -z --ita-invisible-in-index \
                               $(git hash-object -t tree /dev/null)";

/// Or `git stash` and `git reset --hard` would try to write a hidden file again, and fail halfway.
pub fn skip_hidden_files(copy: &Git, state: &State) -> Result<()> {
    let is_hidden = |entry: &&Entry| {
        let path = copy.repository.top.join(&entry.path);
        entry.stage == "0"
            && copy
                .protections
                .hidden
                .iter()
                .any(|it| path.starts_with(it))
    };
    skip(copy, state.index.iter().filter(is_hidden))
}

/// `git add -N` makes an entry that looks like an empty file. Without its mark, it would be committed
/// as one.
pub fn leave_out_intents(copy: &Git, before: &State, after: &mut State) -> Result<()> {
    let may_be_one =
        |entry: &Entry| !before.index.contains(entry) && entry.id == id_of(b"", entry.id.len());
    if after.index.iter().any(may_be_one) {
        let listing = copy.run(TO_BE_COMMITTED, "")?;
        let paths = records(&listing);
        after
            .index
            .retain(|entry| !may_be_one(entry) || paths.contains(bytes_of(entry)));
    }
    Ok(())
}

/// A sparse checkout leaves files off the disk. Without its mark, one that has `changed` would look
/// deleted.
pub fn keep_sparse(copy: &Git, real: &Git, changed: &[Entry]) -> Result<()> {
    let is_missing = |entry: &&Entry| {
        real.repository
            .top
            .join(&entry.path)
            .symlink_metadata()
            .is_err()
    };
    let missing = Vec::from_iter(changed.iter().filter(is_missing));
    if missing.is_empty() {
        return Ok(());
    }
    let listing = copy.run("git ls-files -t -z", "")?;
    let tagged = records(&listing);
    let is_skipped = |entry: &&Entry| tagged.contains(&[b"S ", bytes_of(entry)].concat()[..]);
    skip(real, missing.into_iter().filter(is_skipped))
}

fn skip<'a>(git: &Git, entries: impl Iterator<Item = &'a Entry>) -> Result<()> {
    let paths = Vec::from_iter(entries.map(bytes_of));
    if !paths.is_empty() {
        git.run(
            "git update-index --skip-worktree -z --stdin",
            paths.join(&0),
        )?;
    }
    Ok(())
}

fn records(listing: &[u8]) -> BTreeSet<&[u8]> {
    listing.split(|byte| *byte == 0).collect()
}

fn bytes_of(entry: &Entry) -> &[u8] {
    entry.path.as_os_str().as_encoded_bytes()
}
