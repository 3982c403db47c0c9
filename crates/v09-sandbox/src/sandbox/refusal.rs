//! A command that the sandbox has stopped only sees a broken disk or a dead network. A model that
//! is not told why will try `sudo`, `chmod` and another mirror until its steps run out.

use crate::permissions::Grants;

/// How programs report what the sandbox does to them. We can only guess from these, so all that
/// follows from one is advice.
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
    // These two are all that `curl -s` says of a network that it can't reach.
    "(exit status: 6)",
    "(exit status: 7)",
];
const RULES: &str = "The sandbox has probably refused something. Commands have no network and can't \
                     read secrets. They can write only in /tmp";
const WORKSPACE: &str =
    " and the workspace, but not in .git or the settings of agents and editors.";
const READ_ONLY: &str = ", since the workspace is read-only for now. Send a build's output there.";
const MAY_ASK: &str = " If the user's task needs more, call again with unconfined: true.";
const MAY_NOT_ASK: &str = " Do not try to get round it. If the task needs more, tell the user.";
const OUT_OF_SIGHT: &str = "Outside the workspace, the sandbox shows only the system and the \
                            toolchains. The user can show more with --sandbox-read.";

/// `output`, and a note if it shows a refusal.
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
    let is_allowed_out = grants.allowed.iter().any(|name| name == "run_command");
    let may_ask = is_allowed_out && !grants.is_read_only();
    let advice = if may_ask { MAY_ASK } else { MAY_NOT_ASK };
    format!("{}\n[{RULES}{writing}{advice}]", output.trim_end())
}

/// What is out of sight looks as if it were not there.
fn may_have_missed_files(command: &str, output: &str) -> bool {
    let looks_outside = ["~", "..", "$HOME", " /"]
        .iter()
        .any(|it| command.contains(it));
    looks_outside && output.contains("no such file")
}
