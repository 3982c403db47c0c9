//! What a command must not get into the real repository. Each error completes "because".

use super::plumbing::Git;
use super::state::{DELETED, Entry, State};
use crate::policy::Policy;
use crate::walk::is_named;
use anyhow::{Result, bail, ensure};
use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, SHA256, digest};
use secrets::open::read_small;
use std::collections::BTreeSet;
use std::path::{Component, Path};
use workspace_files::printable;

/// The mode of an entry that stands for another repository.
const SUBMODULE: &str = "160000";
const MAX_FILE_BYTES: usize = 16 << 20;
const ONLY_ADDS: &str = "A command may only add to the history. Make a new commit, or ask the user";

/// No commit may be lost: a branch only moves forward, and a tag not at all.
pub fn check_references(real: &Git, before: &State, after: &State) -> Result<()> {
    for (name, old) in &before.references {
        match after.references.get(name) {
            Some(new) if new == old => {}
            Some(new) if is_a_branch(name) && leads_to(real, [new.as_str()], old)? => {}
            Some(_) => bail!("it would rewrite {name}. {ONLY_ADDS}"),
            None => bail!("it would delete {name}. {ONLY_ADDS}"),
        }
    }
    // Others, such as those in `refs/replace`, change how git reads the commits that it has.
    for name in after
        .references
        .keys()
        .filter(|name| !before.references.contains_key(*name))
    {
        ensure!(
            is_a_branch(name) || name.starts_with("refs/tags/"),
            "{name} is no branch or tag"
        );
    }
    ensure!(
        is_a_branch(&after.branch) || after.branch.is_empty() && !after.head.is_empty(),
        "HEAD is on no branch or commit"
    );
    if before.branch.is_empty() && before.head != after.head {
        let is_kept = leads_to(real, after.tips(), &before.head)?;
        ensure!(
            is_kept,
            "no branch would lead to the detached commit {}. {ONLY_ADDS}",
            before.head
        );
    }
    Ok(())
}

/// A checkout or a reset writes what git holds to the disk, outside the sandbox. So a file that a
/// command can't change on the disk must not be changed in the index or in a commit either.
///
/// `unreadable` has the ids of contents that the user's rules hide.
pub fn check_files(
    entries: &[Entry],
    before: &State,
    unreadable: &BTreeSet<String>,
    real: &Git,
    policy: &Policy,
) -> Result<()> {
    for entry in entries.iter().filter(|entry| !before.index.contains(entry)) {
        let name = printable(&entry.path);
        let is_relative = entry
            .path
            .components()
            .all(|it| matches!(it, Component::Normal(_)));
        ensure!(
            is_relative && !unreadable.contains(&entry.id),
            "{name} is not a file of the workspace"
        );

        let earlier = before.index.iter().filter(|old| old.path == entry.path);
        if entry.mode == SUBMODULE {
            // `git status` would then enter that repository, and obey its settings.
            let is_known = earlier.clone().any(|old| old.mode == SUBMODULE);
            ensure!(
                is_known,
                "{name} is a repository of its own. Leave it out, or ask the user to add it"
            );
        } else if is_protected(&entry.path, real, policy) {
            let is_staged_already = entry.mode == DELETED && earlier.count() == 0;
            ensure!(
                is_staged_already || is_as_on_the_disk(entry, real),
                "it would change {name}, which the sandbox protects. Leave it out, or ask the user"
            );
        }
    }
    Ok(())
}

fn is_protected(path: &Path, real: &Git, policy: &Policy) -> bool {
    let protections = &real.protections;
    let whole = real.repository.top.join(path);
    !whole.starts_with(&protections.root)
        || path
            .iter()
            .any(|name| is_named(name, policy) || name == "HEAD")
        || protections.guards(&whole)
        || protections.restricted.is_read_only(&whole)
        || protections.restricted.hides(&whole)
        || protections
            .hidden
            .iter()
            .any(|hidden| whole.starts_with(hidden))
}

/// Then the user has put it there, or has agreed to it.
fn is_as_on_the_disk(entry: &Entry, real: &Git) -> bool {
    let path = real.repository.top.join(&entry.path);
    match (entry.mode.as_str(), path.read_link()) {
        (DELETED, _) => path.symlink_metadata().is_err(),
        ("120000", Ok(target)) => {
            id_of(target.as_os_str().as_encoded_bytes(), entry.id.len()) == entry.id
        }
        ("100644" | "100755", Err(_)) => {
            let Ok(content) = read_small(&path, MAX_FILE_BYTES) else {
                return false;
            };
            // Git may store a text with other line ends than the disk has.
            let with_newlines = String::from_utf8_lossy(&content).replace("\r\n", "\n");
            [&content[..], with_newlines.as_bytes()]
                .iter()
                .any(|it| id_of(it, entry.id.len()) == entry.id)
        }
        _ => false,
    }
}

/// The id that git gives a file's `content`, in a repository whose ids have so many `digits`.
pub fn id_of(content: &[u8], digits: usize) -> String {
    let algorithm = if digits == 40 {
        &SHA1_FOR_LEGACY_USE_ONLY
    } else {
        &SHA256
    };
    let hash = digest(
        algorithm,
        &[format!("blob {}\0", content.len()).as_bytes(), content].concat(),
    );
    hash.as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

fn is_a_branch(name: &str) -> bool {
    name.starts_with("refs/heads/")
}

/// Whether `commit` is among the `tips` or their ancestors.
fn leads_to<'a>(real: &Git, tips: impl IntoIterator<Item = &'a str>, commit: &str) -> Result<bool> {
    let range = super::state::range([commit], &tips.into_iter().collect());
    Ok(real.run("git rev-list -n 1 --stdin", range)?.is_empty())
}
