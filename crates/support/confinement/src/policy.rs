//! What a caller decides.

use crate::network::PrivateNetwork;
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

/// What one command may do.
#[derive(Clone)]
pub struct Terms {
    pub access: Access,
    pub network: Network,
}

#[derive(Clone)]
pub enum Network {
    /// It reaches only what the other commands that have this network listen on.
    Private(PrivateNetwork),
    /// It reaches all that we do. It may also add to the workspace's own stores of packages.
    Open,
}
