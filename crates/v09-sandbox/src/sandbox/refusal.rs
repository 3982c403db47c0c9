//! Tells the model when the sandbox has probably stopped a command. The command itself reports only
//! an ordinary error of the disk or the network. A model that is not told the real reason will try
//! `sudo`, `chmod` or another download site until its steps run out.

use crate::grants::Grants;

/// Texts, in lower case, that programs print when the sandbox stops them. The same errors can have
/// other causes, so a match only adds advice to the output.
const SIGNS: [&str; 13] = [
    "read-only file system",
    "readonly database",
    "device or resource busy",
    "permission denied",
    "operation not permitted",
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
/// The start of the note. `WORKSPACE` or `READ_ONLY` completes its last sentence, and then
/// `MAY_ASK` or `MAY_NOT_ASK` follows.
const RULES: &str = "The sandbox has probably refused something. Commands have no network and can't \
                     read secrets. They can write only in /tmp";
const WORKSPACE: &str =
    " and the workspace, but not in .git or the settings of agents and editors.";
const READ_ONLY: &str = ", since the workspace is read-only for now. Send a build's output there.";
const MAY_ASK: &str = " If the user's task needs more, call again with unconfined: true.";
const MAY_NOT_ASK: &str = " Do not try to get round it. If the task needs more, tell the user.";
/// The note for a command that may have looked for a file that the sandbox hides.
const OUT_OF_SIGHT: &str = "Outside the workspace, the sandbox shows only the system and the \
                            toolchains. The user can show more with --sandbox-read.";

/// Returns `output`, with a note for the model if the output suggests that the sandbox has refused
/// or hidden something.
pub fn explain(command: &str, mut output: String, grants: &Grants) -> String {
    let lower_case = output.to_lowercase();
    if may_have_missed_files(command, &lower_case) {
        output = format!("{}\n[{OUT_OF_SIGHT}]", output.trim_end());
    }
    if !SIGNS.iter().any(|sign| lower_case.contains(sign)) {
        return output;
    }
    let writing = if grants.is_read_only() {
        READ_ONLY
    } else {
        WORKSPACE
    };
    // Suggest leaving the sandbox only if `decide` would not refuse such a call at once.
    let is_allowed_out = grants.allowed.iter().any(|name| name == "run_command");
    let may_ask = is_allowed_out && !grants.is_read_only();
    let advice = if may_ask { MAY_ASK } else { MAY_NOT_ASK };
    format!("{}\n[{RULES}{writing}{advice}]", output.trim_end())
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
