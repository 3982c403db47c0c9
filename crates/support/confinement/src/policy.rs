//! What a caller decides.

use std::path::PathBuf;

/// None of these paths need exist. A link stands for its target too.
pub struct Policy {
    /// What is called by one of these is read-only, at any depth of the workspace.
    pub read_only_names: &'static [&'static str],
    pub read_only: Vec<PathBuf>,
    /// Shown to commands, besides the system and the toolchains. The secrets in a folder stay hidden.
    pub readable: Vec<PathBuf>,
}

/// What a command may do to the workspace.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}
