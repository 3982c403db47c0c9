//! The shell on Windows: Git's bash if it is installed, since models write bash best, and else cmd.

use anyhow::{Result, ensure};
use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use tokio::process::Command;

/// Where Git's installer and Scoop put it: a variable, and the path from its value.
const USUAL_PLACES: [(&str, &str); 3] = [
    ("ProgramFiles", "Git"),
    ("LOCALAPPDATA", r"Programs\Git"),
    ("USERPROFILE", r"scoop\apps\git\current"),
];

static GIT_BASH: LazyLock<Option<PathBuf>> = LazyLock::new(find_git_bash);

/// What the model is told that it has.
pub fn shell_name() -> &'static str {
    if GIT_BASH.is_some() {
        "Git Bash"
    } else {
        "cmd"
    }
}

pub(crate) fn shell(command: &str) -> Result<Command> {
    let mut shell = match &*GIT_BASH {
        Some(program) => bash(program, command),
        None => cmd(command)?,
    };
    // Into a pipe, Python would print in the code page, and crash on a character that it lacks.
    if env::var_os("PYTHONIOENCODING").is_none() {
        shell.env("PYTHONIOENCODING", "utf-8");
    }
    Ok(shell)
}

/// This bash splits its command line by rules of its own, and would lose backslashes. A variable
/// reaches it unchanged.
fn bash(program: &Path, command: &str) -> Command {
    let mut bash = Command::new(program);
    bash.env("AGENT_COMMAND", command);
    bash.args(["-c", r#"eval -- "$AGENT_COMMAND""#]);
    bash
}

fn cmd(command: &str) -> Result<Command> {
    let command = command.trim();
    // cmd would run the first line, drop the others, and report success.
    ensure!(
        !command.contains('\n'),
        "not run. The shell is cmd, which takes only one line. Join the commands with &&, or write \
         a script to a file and run that. With Git for Windows installed, the shell would be bash."
    );
    let mut cmd = Command::new("cmd.exe");
    // With /S, cmd takes the outer quotes off, and leaves the rest as it is.
    cmd.args(["/D", "/S", "/C"]);
    cmd.raw_arg(format!("\"{command}\""));
    Ok(cmd)
}

/// Not the first `bash` on the PATH. That is WSL's, which would run the command in another system.
fn find_git_bash() -> Option<PathBuf> {
    let mut installations = Vec::new();
    for folder in env::split_paths(&env::var_os("PATH").unwrap_or_default()) {
        if folder.is_absolute() && folder.join("git.exe").is_file() {
            installations.extend(folder.parent().map(Path::to_owned));
        }
    }
    for (variable, rest) in USUAL_PLACES {
        installations.extend(env::var_os(variable).map(|folder| Path::new(&folder).join(rest)));
    }
    installations
        .iter()
        .map(|folder| folder.join(r"bin\bash.exe"))
        .find(|program| program.is_file())
}
