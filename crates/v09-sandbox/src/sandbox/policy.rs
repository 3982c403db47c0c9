//! The policy. A command must be able to change the workspace, or it is of no use. But programs
//! outside the sandbox obey some of the files there, so a command could escape by writing one.

use confinement::Policy;
use std::path::PathBuf;

/// These are read-only at any depth.
const PROTECTED_NAMES: &[&str] = &[
    // Obeyed by git. All of `.git`, since half a dozen files in it can name a program or other settings.
    ".git",
    ".githooks",
    ".husky",
    ".pre-commit-config.yaml",
    // Obeyed by this agent, and to others.
    ".mcp.json",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    "AGENTS.md",
    "CLAUDE.md",
    // Obeyed by an editor or a shell, as soon as it opens the folder.
    ".vscode",
    ".idea",
    ".envrc",
];

/// In the user's home folder. They are outside the workspace, but may be links into it.
const PROTECTED_IN_HOME: &[&str] = &[
    ".agents",
    ".claude/skills",
    ".claude/agents",
    ".bashrc",
    ".profile",
    ".zshrc",
];

/// In the user's home folder too. A skill may have scripts for the model to run.
const USERS_SKILLS: &[&str] = &[".agents/skills", ".claude/skills"];

/// `named_folders` are those of `--skills` and `--agents`, and `readable` the paths of `--sandbox-read`.
///
/// What a command reads goes to the model, and so to its provider. Nobody can list all that is
/// private, so a command sees only the workspace, the system, the toolchains and these.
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
