//! Linux. Lets a confined command use git, although the real `.git` is never writable for it. Too much
//! in that folder says what git will run, and no list of it stays complete.
//!
//! So the command gets a copy, which borrows the real one's objects. Afterwards we read from the copy
//! only commits, branches, tags and the index, check them, and add them to the real repository.
//!
//! * `copy`: making the copy.
//! * `plumbing`: running git ourselves.
//! * `state`: what a repository's branches and index say.
//! * `flags`: the marks on the index's entries, which a `State` lacks.
//! * `checks`: what must not be taken over.
//! * `import`: taking over the rest.
//! * `history`: objects for a command that must not read some of the files in them.

mod checks;
pub mod copy;
mod flags;
pub mod history;
pub mod import;
pub mod plumbing;
mod state;
