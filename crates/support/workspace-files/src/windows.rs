//! What Windows refuses, or takes for something else.

use anyhow::{Error, Result, bail};
use std::io;
use std::path::{Component, Path};

const ACCESS_DENIED: i32 = 5;
const SHARING_VIOLATION: i32 = 32;
const LOCK_VIOLATION: i32 = 33;

/// Fails on Windows if a part of `path` is not a name that a file can have there.
pub(crate) fn check_names(path: &str) -> Result<()> {
    if !cfg!(windows) {
        return Ok(());
    }
    for part in Path::new(path).components() {
        if let Component::Normal(name) = part
            && let Some(fault) = fault_in(&name.to_string_lossy())
        {
            bail!("`{path}` is not a file's name on Windows: {fault}. Use another name.");
        }
    }
    Ok(())
}

fn fault_in(name: &str) -> Option<&'static str> {
    // After a colon comes the name of a stream: a second content of the file, which no diff, search
    // or checkpoint would show.
    if name.contains(['<', '>', ':', '"', '|', '?', '*']) || name.contains(char::is_control) {
        return Some("it can't have any of < > : \" | ? *");
    }
    // Most programs would drop them, and open another file.
    if name.ends_with(['.', ' ']) {
        return Some("it can't end with a dot or a space");
    }
    let stem = name.split('.').next().unwrap_or(name);
    let stem = stem.trim_end().to_lowercase();
    let is_a_port = ["com", "lpt"].iter().any(|kind| {
        let number = stem.strip_prefix(kind).unwrap_or_default();
        number.chars().count() == 1 && number.chars().all(char::is_numeric)
    });
    let is_a_device = ["aux", "con", "conin$", "conout$", "nul", "prn"].contains(&stem.as_str());
    (is_a_port || is_a_device).then_some("it names a device")
}

/// Adds the cure to an error that says that another program holds the file, as Excel and Word do.
pub fn explain_if_in_use(error: Error) -> Error {
    let code = error.downcast_ref().and_then(io::Error::raw_os_error);
    match code.filter(|_| cfg!(windows)) {
        Some(SHARING_VIOLATION | LOCK_VIOLATION) => {
            Error::msg("it is open in another program. It must be closed there first")
        }
        // To rename over an open file gives the same error as to have no right to it.
        Some(ACCESS_DENIED) => Error::msg(
            "access is denied. If it is open in another program, it must be closed first",
        ),
        _ => error,
    }
}

#[test]
fn only_names_that_windows_misreads_are_faults() {
    for name in [
        "NUL", "con.txt", "Com1.log", "lpt²", "aux .c", "a:b", "a.", "a ", "a?",
    ] {
        assert!(fault_in(name).is_some(), "{name}");
    }
    for name in [
        "null",
        "console.txt",
        "com10",
        "com",
        ".env",
        "a.b c",
        "周报.docx",
    ] {
        assert_eq!(fault_in(name), None, "{name}");
    }
}
