//! Says what a confined command may change and read. A command must be able to change the
//! workspace, or it is of no use. But programs outside the sandbox obey some of the files there, so
//! a command could escape by writing one of those files.

use confinement::Policy;
use secrets::paths::plain;
use std::path::{Path, PathBuf};

/// A file or folder with one of these names is read-only, at any depth of the workspace.
const PROTECTED_NAMES: &[&str] = &[
    // Git obeys these. All of `.git` is protected, since several files in it can name a program to
    // run or another settings file. A command commits in a copy, which `confinement` then checks.
    ".git",
    ".githooks",
    ".husky",
    ".pre-commit-config.yaml",
    // This agent and other agents obey these.
    ".mcp.json",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    "AGENTS.md",
    "CLAUDE.md",
    // An editor or a shell obeys these as soon as it opens the folder.
    ".vscode",
    ".idea",
    ".envrc",
];

/// These paths in the user's home folder are read-only too. They are normally outside the
/// workspace, but they may be links into it.
const PROTECTED_IN_HOME: &[&str] = &[
    ".agents",
    ".claude/skills",
    ".claude/agents",
    ".bashrc",
    ".profile",
    ".zshrc",
];

/// Commands may read these folders in the user's home folder, because a skill may have scripts for
/// the model to run.
const USERS_SKILLS: &[&str] = &[".agents/skills", ".claude/skills"];

/// Whether `path` has one of the protected names in it. No rule allows a change to such a file, even
/// when there is no sandbox.
pub fn protects(path: &Path) -> bool {
    path.iter().any(|part| {
        PROTECTED_NAMES
            .iter()
            .any(|name| name.eq_ignore_ascii_case(&plain(part)))
    })
}

/// Makes the policy. `named_folders` are the folders of `--skills` and `--agents`, and `readable`
/// has the paths of `--sandbox-read`.
///
/// What a command reads can go to the model, and so to its provider. Nobody can list everything
/// that is private. So a command sees only the workspace, the system, the toolchains, the user's
/// skills and the paths given here.
pub fn build(named_folders: &[PathBuf], readable: &[PathBuf]) -> Policy {
    let mut read_only = named_folders.to_vec();
    let mut readable = [named_folders, readable].concat();
    if let Some(home) = std::env::home_dir() {
        read_only.extend(PROTECTED_IN_HOME.iter().map(|name| home.join(name)));
        readable.extend(USERS_SKILLS.iter().map(|name| home.join(name)));
    }
    Policy {
        read_only_names: PROTECTED_NAMES,
        read_only,
        readable,
    }
}
