//! Tells the model when the sandbox has probably stopped a command. The command itself reports only
//! an ordinary error of the disk or the network. A model that is not told the real reason will try
//! `sudo`, `chmod` or another download site until its steps run out.

use crate::grants::Grants;

/// Texts, in lower case, that programs print when the sandbox keeps them from a file. The same errors
/// can have other causes, so a match only adds advice to the output.
const SIGNS_OF_THE_DISK: [&str; 5] = [
    "read-only file system",
    "readonly database",
    "device or resource busy",
    "permission denied",
    "operation not permitted",
];
/// The same, for the network.
const SIGNS_OF_THE_NETWORK: [&str; 8] = [
    "network is unreachable",
    "connection refused",
    "could not resolve",
    "failure in name resolution",
    "failed to connect",
    "eai_again",
    // `curl -s` prints nothing if it can't reach the network, so only its exit status shows that.
    "(exit status: 6)",
    "(exit status: 7)",
];
const REFUSED: &str = "The sandbox has probably refused something.";
const WORKSPACE: &str = "Commands can't read secrets. They can write only in $TMPDIR and the workspace, but not in \
                         the settings of git, agents and editors, or where the user's rules forbid it.";
const READ_ONLY: &str = "Commands can't read secrets. They can write only in $TMPDIR, since the workspace is \
                         read-only for now. Send a build's output there.";
const NO_NETWORK: &str =
    "Commands have no network, and reach only the servers that you have running in the background.";
const TO_INSTALL: &str = "To install dependencies, run just that command with network: true.";
const MAY_ASK: &str = "If the user's task needs more, call again with unconfined: true.";
const MAY_NOT_ASK: &str = "Do not try to get round it. If the task needs more, tell the user.";
/// The note for a command that may have looked for a file that the sandbox hides.
const OUT_OF_SIGHT: &str = "Outside the workspace, the sandbox shows only the system and the \
                            toolchains. The user can show more with --sandbox-read.";

/// Returns `output`, with a note for the model if the output suggests that the sandbox has refused
/// or hidden something.
pub fn explain(command: &str, mut output: String, is_offline: bool, grants: &Grants) -> String {
    let lower_case = output.to_lowercase();
    if may_have_missed_files(command, &lower_case) {
        output = format!("{}\n[{OUT_OF_SIGHT}]", output.trim_end());
    }
    let shows_any = |signs: &[&str]| signs.iter().any(|sign| lower_case.contains(sign));
    let mut rules = Vec::new();
    if shows_any(&SIGNS_OF_THE_DISK) {
        rules.push(if grants.is_read_only() {
            READ_ONLY
        } else {
            WORKSPACE
        });
    }
    if is_offline && shows_any(&SIGNS_OF_THE_NETWORK) {
        rules.push(NO_NETWORK);
    }
    if rules.is_empty() {
        return output;
    }
    // A package manager may fail on its read-only store before it has tried the network.
    if is_offline && !grants.is_read_only() {
        rules.push(TO_INSTALL);
    }
    // Suggest leaving the sandbox only if `decide` would not refuse such a call at once.
    let is_allowed_out = grants.allowed.iter().any(|name| name == "run_command");
    let advice = if is_allowed_out && !grants.is_read_only() {
        MAY_ASK
    } else {
        MAY_NOT_ASK
    };
    format!(
        "{}\n[{REFUSED} {} {advice}]",
        output.trim_end(),
        rules.join(" ")
    )
}

/// Whether the command seems to name a path outside the workspace, and has reported a missing file.
/// To a command, a file that the sandbox hides looks as if it did not exist. `output` must be in
/// lower case.
fn may_have_missed_files(command: &str, output: &str) -> bool {
    let looks_outside = ["~", "..", "$HOME", " /"]
        .iter()
        .any(|it| command.contains(it));
    looks_outside && output.contains("no such file")
}
