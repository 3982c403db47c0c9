//! What a repository's references and index say. We ask git, so that any of its formats will do.

use super::plumbing::Git;
use anyhow::{Context, Result, ensure};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

const READ_STATE: &str = r#"
    echo "branch $(git symbolic-ref -q HEAD)"
    echo "head $(git rev-parse -q --verify HEAD)"
    git for-each-ref --format='ref %(objectname) %(refname)' || exit
    git log -g --no-show-signature --format='stash %H %gs' refs/stash -- 2>/dev/null
    printf '\0'
    git ls-files --stage -z"#;
/// With `--stdin` it takes commits, and otherwise two of them. Of a merge it gives what is in no parent.
const DIFF: &str = "git diff-tree -r -c --root -z --raw --no-abbrev --no-commit-id --no-renames --ignore-submodules=none";

pub const STASH: &str = "refs/stash";
/// The mode of an entry that says that its path is gone.
pub const DELETED: &str = "000000";

#[derive(Clone, Default, PartialEq)]
pub struct State {
    /// The full name of the current branch. It is empty if HEAD is detached.
    pub branch: String,
    /// The current commit. It is empty before the first.
    pub head: String,
    /// What each full name stands for, apart from the stash.
    pub references: BTreeMap<String, String>,
    /// The commit and the message of each, the newest first.
    pub stashes: Vec<(String, String)>,
    pub index: BTreeSet<Entry>,
}

/// A file, in the index or in a commit.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Entry {
    /// From the top of the repository.
    pub path: PathBuf,
    /// Above 0 for one side of a conflict.
    pub stage: String,
    pub mode: String,
    pub id: String,
}

impl State {
    pub fn read(git: &Git) -> Result<Self> {
        let output = git.run(READ_STATE, "")?;
        let mut records = output.split(|byte| *byte == 0).filter(|it| !it.is_empty());
        let mut state = Self::default();
        for line in String::from_utf8_lossy(records.next().unwrap_or_default()).lines() {
            let (kind, rest) = line.split_once(' ').unwrap_or_default();
            let (id, name) = rest.split_once(' ').unwrap_or((rest, ""));
            match kind {
                "branch" => state.branch = rest.into(),
                "head" if id.is_empty() => {}
                "head" => state.head = checked(id)?,
                "stash" => state.stashes.push((checked(id)?, name.into())),
                _ if name == STASH => {}
                _ => _ = state.references.insert(name.into(), checked(id)?),
            }
        }
        for record in records {
            let tab = record
                .iter()
                .position(|byte| *byte == b'\t')
                .context(UNREADABLE)?;
            let [mode, id, stage] = words(&record[..tab]).try_into().ok().context(UNREADABLE)?;
            let path = OsStr::from_bytes(&record[tab + 1..]).into();
            state.index.insert(Entry {
                path,
                stage,
                mode,
                id: checked(&id)?,
            });
        }
        Ok(state)
    }

    /// The short name of the current branch, or else the current commit.
    pub fn place(&self) -> &str {
        self.branch
            .strip_prefix("refs/heads/")
            .unwrap_or(&self.head)
    }

    /// All the commits and tags that it names.
    pub fn tips(&self) -> BTreeSet<&str> {
        let stashes = self.stashes.iter().map(|(id, _)| id);
        let all = self.references.values().chain(stashes).chain([&self.head]);
        all.map(String::as_str)
            .filter(|id| !id.is_empty())
            .collect()
    }

    /// What is in its index and not in that of `earlier`, and an entry for each path that is gone.
    pub fn staged_since(&self, earlier: &State) -> Vec<Entry> {
        let paths = BTreeSet::from_iter(self.index.iter().map(|entry| &entry.path));
        let gone = earlier
            .index
            .iter()
            .filter(|entry| !paths.contains(&entry.path));
        self.index
            .difference(&earlier.index)
            .cloned()
            .chain(gone.map(Entry::deleted))
            .collect()
    }
}

impl Entry {
    pub fn deleted(&self) -> Self {
        Self {
            path: self.path.clone(),
            stage: "0".into(),
            mode: DELETED.into(),
            id: "0".repeat(self.id.len()),
        }
    }
}

/// The files that are changed by the commits that lead to `tips`, but to none of `known`.
pub fn changes_in<'a>(
    git: &Git,
    tips: impl IntoIterator<Item = &'a str>,
    known: &BTreeSet<&str>,
) -> Result<Vec<Entry>> {
    let commits = git.run("git rev-list --stdin", range(tips, known))?;
    entries_of(&git.run(&format!("{DIFF} --stdin"), commits)?)
}

pub fn changes_between(git: &Git, old: &str, new: &str) -> Result<Vec<Entry>> {
    entries_of(&git.run(&format!("{DIFF} {old} {new}"), "")?)
}

/// As git reads it from its input: all that `wanted` leads to, and `known` does not.
pub fn range<'a>(wanted: impl IntoIterator<Item = &'a str>, known: &BTreeSet<&str>) -> String {
    let wanted = wanted.into_iter().map(|id| format!("{id}\n"));
    wanted
        .chain(known.iter().map(|id| format!("^{id}\n")))
        .collect()
}

/// A record has a colon for each parent, then the modes, the ids and a status. The path follows it.
fn entries_of(diff: &[u8]) -> Result<Vec<Entry>> {
    let mut entries = Vec::new();
    let mut records = diff.split(|byte| *byte == 0).filter(|it| !it.is_empty());
    while let (Some(record), Some(path)) = (records.next(), records.next()) {
        let parents = record.iter().take_while(|byte| **byte == b':').count();
        let words = words(&record[parents..]);
        ensure!(words.len() == 2 * parents + 3, UNREADABLE);
        entries.push(Entry {
            path: OsStr::from_bytes(path).into(),
            stage: "0".into(),
            mode: words[parents].clone(),
            id: checked(&words[2 * parents + 1])?,
        });
    }
    Ok(entries)
}

const UNREADABLE: &str = "git's answer can't be read";

fn words(record: &[u8]) -> Vec<String> {
    String::from_utf8_lossy(record)
        .split(' ')
        .map(str::to_owned)
        .collect()
}

/// An id goes into our command lines, and a command may have had a hand in it.
fn checked(id: &str) -> Result<String> {
    ensure!(
        [40, 64].contains(&id.len()) && id.bytes().all(|it| it.is_ascii_hexdigit()),
        UNREADABLE
    );
    Ok(id.to_owned())
}
