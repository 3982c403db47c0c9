//! The report that a subagent's parent gets. The subagent's answer may be wrong, so the report
//! begins with facts that we have recorded ourselves.

use crate::ending::Stop;
use crate::grants::Reach;
use crate::state::State;
use crate::store::changes::files_changed;
use anyhow::Result;
use common::ToolCall;
use text::{MAX_OUTPUT_BYTES, clip, count};

/// The size to which the list of changed files is cut.
const MAX_FILES_BYTES: usize = 2000;

/// The outcome of one subagent's task.
pub struct Report {
    /// The subagent's answer, or the reason why it has none.
    pub result: Result<String, Stop>,
    /// Says which agent it was, how its turn ended, and which files it changed.
    pub facts: String,
    /// What the subagent had found, if it did not finish.
    findings: Option<String>,
}

impl Report {
    /// Makes the report on a subagent whose turn has ended. `state` is the subagent's own.
    pub(super) async fn new(
        agent: &str,
        result: Result<String, Stop>,
        findings: Option<String>,
        state: &State,
    ) -> Result<Self> {
        let steps = count(state.limits.max_steps, "step");
        let how = match &result {
            Ok(_) => "answered.".to_owned(),
            Err(Stop::Steps) => {
                format!("did not finish: it reached its limit of {steps}.")
            }
            Err(stop) => format!(
                "did not finish: {}.",
                stop.to_string().trim_end_matches('.')
            ),
        };
        let work = state.history.work_since(0).await?;
        let files = files_changed(&work).join(", ");
        let files = if files.is_empty() {
            "none".into()
        } else {
            clip(&files, MAX_FILES_BYTES)
        };
        let mut facts = format!("{agent} {how} Files changed: {files}.");
        // The history shows which files the file tools changed, but not which files a command
        // changed.
        if work
            .iter()
            .flat_map(|it| &it.calls)
            .any(|call| is_a_command(call, state))
        {
            facts += " Any that a command changed are not listed.";
        }
        Ok(Self {
            result,
            facts,
            findings,
        })
    }

    /// The subagent's answer, or else what it had found. It is `None` if there is neither.
    pub fn words(&self) -> Option<String> {
        match &self.result {
            Ok(answer) => Some(answer.clone()),
            Err(_) => Some(format!(
                "Its report is partial.\n{}",
                self.findings.as_ref()?
            )),
        }
    }

    /// The whole report as the parent's model gets it: first the facts, then the subagent's words.
    pub fn text(&self) -> String {
        let Some(words) = self.words() else {
            return self.facts.clone();
        };
        clip(&format!("{}\n{words}", self.facts), MAX_OUTPUT_BYTES).into()
    }
}

/// Whether `call` is to a tool that runs shell commands.
fn is_a_command(call: &ToolCall, state: &State) -> bool {
    let tool = state.registry.find(&call.name, &state.grants);
    tool.is_ok_and(|tool| tool.reach == Reach::Shell)
}
