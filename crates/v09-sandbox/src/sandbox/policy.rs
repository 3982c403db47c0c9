//! The policy. A command must be able to change the workspace, or it is of no use. But some files
//! there are orders to programs that are not confined, and to write one is to get out later.

use confinement::Policy;
use std::path::PathBuf;

/// These are read-only at any depth.
const GIVES_ORDERS: &[&str] = &[
    // To git. All of `.git`, since half a dozen files in it can name a program or other settings.
    ".git",
    ".githooks",
    ".husky",
    ".pre-commit-config.yaml",
    // To this agent, and to others.
    ".mcp.json",
    ".agents",
    ".claude",
    ".codex",
    ".cursor",
    "AGENTS.md",
    "CLAUDE.md",
    // To an editor or a shell, as soon as it opens the folder.
    ".vscode",
    ".idea",
    ".envrc",
];

/// In the user's home folder. They are outside the workspace, but may be links into it.
const USERS_ORDERS: &[&str] = &[
    ".agents",
    ".claude/skills",
    ".claude/agents",
    ".bashrc",
    ".profile",
    ".zshrc",
];

/// In the user's home folder too. A skill may have scripts for the model to run.
const USERS_SKILLS: &[&str] = &[".agents/skills", ".claude/skills"];

/// `orders` are the folders of `--skills` and `--agents`, and `readable` the paths of `--sandbox-read`.
///
/// What a command reads goes to the model, and so to its provider. Nobody can list all that is
/// private, so a command sees only the workspace, the system, the toolchains and these.
pub fn build(orders: &[PathBuf], readable: &[PathBuf]) -> Policy {
    let mut read_only = orders.to_vec();
    let mut readable = [orders, readable].concat();
    if let Some(home) = std::env::home_dir() {
        read_only.extend(USERS_ORDERS.iter().map(|name| home.join(name)));
        readable.extend(USERS_SKILLS.iter().map(|name| home.join(name)));
    }
    Policy {
        read_only_names: GIVES_ORDERS,
        read_only,
        readable,
    }
}
