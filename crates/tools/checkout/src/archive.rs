//! A release archive is the checkout with its programs already built, for those who have no Rust.
//! The agents and `course` are at its top, and the programs behind `course` in `libexec`.

use std::path::PathBuf;

/// The top of the archive that this program is in. `None` if Cargo has built it here.
pub fn root() -> Option<PathBuf> {
    let program = dunce::canonicalize(std::env::current_exe().ok()?).ok()?;
    let folder = program.parent().filter(|it| it.ends_with("libexec"))?;
    Some(folder.parent()?.to_owned())
}
