//! The policy. A command must be able to change the workspace, or it is of no use. But some files
//! there are orders to programs that are not confined, and to write one is to get out later.

use common::host::sandbox::Policy;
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
const USERS_ORDERS: &str = ".agents .claude/skills .claude/agents .bashrc .profile .zshrc";

/// In the user's home folder too. What a command reads goes to the model, and so to its provider.
const KEY_HOMES: &str = "
    .ssh .gnupg .netrc .pgpass .password-store .local/share/keyrings Library/Keychains
    .git-credentials .config/git/credentials .config/gh .config/glab-cli
    .aws .azure .config/gcloud .aliyun .tccli .oci .kube .docker .terraform.d .vault-token
    .cargo/credentials .cargo/credentials.toml .npmrc .pypirc .gem/credentials
    .m2/settings-security.xml .gradle/gradle.properties .cache/huggingface/token
    .claude.json .claude/.credentials.json .codex/auth.json
    .bash_history .zsh_history .mozilla .config/google-chrome .config/chromium";

/// These matter most when the agent runs as root.
const SYSTEM_KEY_HOMES: &str = "/etc/shadow /etc/shadow- /etc/ssh /etc/ssl/private /run/secrets";

/// Variables that put a key's home elsewhere, each with the path from there to the key.
const MOVED_BY: [(&str, &str); 11] = [
    ("CARGO_HOME", "credentials.toml"),
    ("XDG_CONFIG_HOME", "gh"),
    ("XDG_CONFIG_HOME", "git/credentials"),
    ("XDG_RUNTIME_DIR", "containers"),
    ("CLOUDSDK_CONFIG", ""),
    ("GOOGLE_APPLICATION_CREDENTIALS", ""),
    ("AWS_SHARED_CREDENTIALS_FILE", ""),
    ("KUBECONFIG", ""),
    ("DOCKER_CONFIG", ""),
    ("GNUPGHOME", ""),
    ("NPM_CONFIG_USERCONFIG", ""),
];

pub fn build(named_folders: &[PathBuf]) -> Policy {
    let mut read_only = named_folders.to_vec();
    let mut hidden = Vec::from_iter(SYSTEM_KEY_HOMES.split_whitespace().map(PathBuf::from));
    if let Some(home) = std::env::home_dir() {
        read_only.extend(USERS_ORDERS.split_whitespace().map(|name| home.join(name)));
        hidden.extend(KEY_HOMES.split_whitespace().map(|name| home.join(name)));
    }
    for (variable, rest) in MOVED_BY {
        let Some(value) = std::env::var_os(variable) else { continue };
        for path in std::env::split_paths(&value) {
            hidden.push(if rest.is_empty() { path } else { path.join(rest) });
        }
    }
    Policy { read_only_names: GIVES_ORDERS, read_only, hidden }
}
