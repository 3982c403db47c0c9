//! Takes over what a command has done in its copy of git's folder. Nothing is copied back but the
//! notes on a merge. All else passes through git's own plumbing, which checks names and objects.

use super::checks::{check_files, check_references};
use super::copy::Copy;
use super::flags;
use super::plumbing::{Git, file_of};
use super::state::{DELETED, Entry, STASH, State, changes_between, changes_in, range};
use crate::policy::Policy;
use crate::setup::Mount;
use anyhow::{Context, Result, anyhow, ensure};
use secrets::open::read_small;
use std::collections::BTreeSet;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

/// They say what the next commit is to be. They hold only ids and text.
const MERGE_NOTES: [&str; 6] = [
    "CHERRY_PICK_HEAD",
    "MERGE_HEAD",
    "MERGE_MODE",
    "MERGE_MSG",
    "REVERT_HEAD",
    "SQUASH_MSG",
];
/// Work that is under way. A rebase's list can hold commands, so none of this is taken over.
const UNFINISHED: [&str; 4] = ["BISECT_START", "rebase-apply", "rebase-merge", "sequencer"];
const MAX_NOTE_BYTES: usize = 1 << 20;
const REASON: &str = "-m 'from the sandbox'";
const STASH_STAYS: &str =
    "[The stash still has the entry that this command dropped. Only the user can remove it]";

/// A copy that a command is working on. If this is dropped, as at Ctrl-C, its work is still taken
/// over: the files may be in a stash that only the copy has.
pub struct Pending(Option<Import>);

struct Import {
    real: Git,
    copy: Copy,
    before: State,
    notes_before: Vec<Option<Vec<u8>>>,
    unreadable: BTreeSet<String>,
    policy: Arc<Policy>,
}

impl Pending {
    /// `objects` is the folder of objects that the command may read, and `unreadable` has the ids of
    /// those for which that has stand-ins.
    pub fn begin(
        real: Git,
        objects: &Path,
        unreadable: BTreeSet<String>,
        policy: Arc<Policy>,
    ) -> Result<Self> {
        let before = State::read(&real)?;
        let copy = Copy::of(&real, objects)?;
        flags::skip_hidden_files(&copy.git, &before)?;
        let notes_before = merge_notes(&copy.own_folder);
        Ok(Self(Some(Import {
            real,
            copy,
            before,
            notes_before,
            unreadable,
            policy,
        })))
    }

    pub fn mounts(&self) -> Vec<Mount> {
        self.0
            .iter()
            .flat_map(|it| it.copy.git.mounts.clone())
            .collect()
    }

    /// Call when the command has ended. Returns a remark for the model, which is usually empty.
    pub fn finish(mut self) -> Result<&'static str> {
        let result = self.0.take().map_or(Ok(""), |import| import.run());
        result.context("the sandbox has not kept what git did in this command, whatever it printed. The branches and the index are as before, and the files stay as they are now, which git status shows. The reason")
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        _ = self.0.take().map(|import| import.run());
    }
}

impl Import {
    fn run(&self) -> Result<&'static str> {
        let before = &self.before;
        let mut after = State::read(&self.copy.git)?;
        flags::leave_out_intents(&self.copy.git, before, &mut after)?;
        let notes = merge_notes(&self.copy.own_folder);
        if after == *before && notes == self.notes_before {
            return self.check_finished().map(|()| "");
        }
        self.take_objects(&after, &after.staged_since(before))?;
        let result = self.take_all(&after, notes);
        result.map_err(|refusal| anyhow!("{refusal:#}{}", self.rescue_branches(&after)))
    }

    fn take_all(&self, after: &State, notes: Vec<Option<Vec<u8>>>) -> Result<&'static str> {
        let Self { real, before, .. } = self;
        // A stash holds files that are no longer on the disk, so it is kept whatever else is refused.
        self.take_stashes(after)?;

        self.check_finished()?;
        check_references(real, before, after)?;
        let mut files = after.staged_since(before);
        files.extend(changes_in(real, after.tips(), &before.tips())?);
        if !before.head.is_empty() && !after.head.is_empty() {
            files.extend(changes_between(real, &before.head, &after.head)?);
        }
        self.check(&files)?;
        let now = State::read(real)?;
        ensure!(
            (&now.branch, &now.head) == (&before.branch, &before.head),
            "someone else has moved HEAD meanwhile. Try again"
        );

        self.take_index(before, after)?;
        if let Err(error) = self.take_references(after) {
            self.take_index(after, before)?;
            return Err(error);
        }
        flags::keep_sparse(&self.copy.git, real, &after.staged_since(before))?;
        self.take_merge_notes(notes)?;
        let has_dropped = before
            .stashes
            .iter()
            .any(|stash| !after.stashes.contains(stash));
        Ok(if has_dropped { STASH_STAYS } else { "" })
    }

    /// A command that has committed and then switched branches has taken that work off the disk. So
    /// when it is refused, each such commit gets a new branch. Returns a sentence for each.
    fn rescue_branches(&self, after: &State) -> String {
        let mut sentences = String::new();
        for (name, id) in &after.references {
            let files =
                changes_in(&self.real, [id.as_str()], &self.before.tips()).unwrap_or_default();
            if *id == after.head || files.is_empty() || self.check(&files).is_err() {
                continue;
            }
            let branch = format!("rescued-{}", &id[..12]);
            let script = format!("git update-ref {REASON} refs/heads/{branch} {id} ''");
            if self.real.run(&script, "").is_ok() {
                sentences += &format!(". What it committed to {name} is on a new branch, {branch}");
            }
        }
        sentences
    }

    fn check(&self, files: &[Entry]) -> Result<()> {
        check_files(
            files,
            &self.before,
            &self.unreadable,
            &self.real,
            &self.policy,
        )
    }

    fn check_finished(&self) -> Result<()> {
        let is_new = |name: &&str| {
            self.copy.own_folder.join(name).exists() && !self.own_folder().join(name).exists()
        };
        ensure!(
            !UNFINISHED.iter().any(is_new),
            "it has left a rebase, a bisection or a series of picks unfinished. No command can go on with that, so put the files back, and merge instead"
        );
        ensure!(
            !is_new(&"worktrees"),
            "only the user can add a worktree. Remove its folder"
        );
        Ok(())
    }

    fn own_folder(&self) -> &Path {
        self.real
            .repository
            .folders
            .last()
            .map_or(Path::new(""), |it| it)
    }

    /// An object that nothing names is harmless, so they are all taken before any check.
    fn take_objects(&self, after: &State, staged: &[Entry]) -> Result<()> {
        let has_content = |entry: &&Entry| ![DELETED, "160000"].contains(&entry.mode.as_str());
        let contents =
            BTreeSet::from_iter(staged.iter().filter(has_content).map(|it| it.id.as_str()));
        let wanted = range(after.tips().union(&contents).copied(), &self.before.tips());
        let pack = self.copy.git.run_on_files(
            "git pack-objects -q --revs --local --stdout",
            file_of(wanted.as_bytes())?,
        )?;
        self.real
            .run_on_files("git unpack-objects -q --strict", pack)?;

        let kinds = self.real.lines(
            "git cat-file --batch-check='%(objecttype)'",
            range(contents, &BTreeSet::new()),
        )?;
        ensure!(
            kinds.iter().all(|kind| kind == "blob"),
            "its index names a content that does not exist"
        );
        Ok(())
    }

    fn take_stashes(&self, after: &State) -> Result<()> {
        for (id, message) in after
            .stashes
            .iter()
            .rev()
            .filter(|it| !self.before.stashes.contains(it))
        {
            self.check(&changes_in(&self.real, [id.as_str()], &self.before.tips())?)?;
            let script = format!(r#"git update-ref --create-reflog -m "$(cat)" {STASH} {id}"#);
            self.real.run(&script, message)?;
        }
        Ok(())
    }

    /// Only the paths that differ are touched, so what the user has staged meanwhile stays.
    fn take_index(&self, old: &State, new: &State) -> Result<()> {
        let differing = Vec::from_iter(old.index.symmetric_difference(&new.index));
        let paths = BTreeSet::from_iter(differing.iter().map(|entry| &entry.path));
        let removals = differing.iter().map(|entry| entry.deleted());
        let additions = new
            .index
            .iter()
            .filter(|entry| paths.contains(&entry.path))
            .cloned();
        let mut input = Vec::new();
        for Entry {
            path,
            stage,
            mode,
            id,
        } in removals.chain(additions)
        {
            write!(input, "{mode} {id} {stage}\t")?;
            input.extend(path.as_os_str().as_encoded_bytes());
            input.push(0);
        }
        if !input.is_empty() {
            self.real.run("git update-index -z --index-info", input)?;
        }
        Ok(())
    }

    /// Git makes all of these changes or none, and only if each name still has its old value.
    fn take_references(&self, after: &State) -> Result<()> {
        let mut input = String::new();
        for (name, new) in &after.references {
            match self.before.references.get(name) {
                Some(old) if old == new => {}
                Some(old) => input += &format!("update {name}\0{new}\0{old}\0"),
                None => input += &format!("create {name}\0{new}\0"),
            }
        }
        if !input.is_empty() {
            self.real
                .run(&format!("git update-ref {REASON} -z --stdin"), input)?;
        }
        if after.branch.is_empty()
            && (&after.branch, &after.head) != (&self.before.branch, &self.before.head)
        {
            self.real.run(
                &format!("git update-ref {REASON} --no-deref HEAD {}", after.head),
                "",
            )?;
        } else if after.branch != self.before.branch {
            // `git switch -` looks for these words in the log.
            let [old, new] = [&self.before, after].map(State::place);
            let input = format!("checkout: moving from {old} to {new}\n{}\n", after.branch);
            self.real.run(
                r#"read -r why; git symbolic-ref -m "$why" HEAD "$(cat)""#,
                input,
            )?;
        }
        Ok(())
    }

    fn take_merge_notes(&self, notes: Vec<Option<Vec<u8>>>) -> Result<()> {
        for ((name, note), earlier) in MERGE_NOTES.iter().zip(notes).zip(&self.notes_before) {
            if note == *earlier {
                continue;
            }
            // It is made anew, since what is there may be a link.
            let path = self.own_folder().join(name);
            _ = std::fs::remove_file(&path);
            if let Some(note) = note {
                std::fs::File::create_new(path)?.write_all(&note)?;
            }
        }
        Ok(())
    }
}

fn merge_notes(folder: &Path) -> Vec<Option<Vec<u8>>> {
    let read = |name| {
        let path = Some(folder.join(name)).filter(|path| !path.is_symlink())?;
        read_small(&path, MAX_NOTE_BYTES).ok()
    };
    MERGE_NOTES.iter().map(read).collect()
}
