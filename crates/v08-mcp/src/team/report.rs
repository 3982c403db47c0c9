//! The report that a subagent's parent gets. The subagent's answer may be wrong, so the report
//! ends with facts that we have recorded ourselves, where there are any.

use super::grants::can_write;
use crate::ending::Stop;
use crate::grants::Reach;
use crate::state::State;
use crate::store::changes::files_changed;
use crate::tool::Tool;
use anyhow::Result;
use common::ToolCall;
use text::{MAX_OUTPUT_BYTES, clip, count};

/// The size to which the list of changed files is cut.
const MAX_FILES_BYTES: usize = 2000;

/// The outcome of one subagent's task.
pub struct Report {
    /// The subagent's answer, or the reason why it has none.
    pub result: Result<String, Stop>,
    /// Says why it did not finish, and which files it changed. It is empty for a subagent that has
    /// answered, and could only read.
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
        let mut facts = Vec::new();
        match &result {
            Ok(_) => {}
            Err(Stop::Steps) => {
                let steps = count(state.limits.steps(), "step");
                facts.push(format!(
                    "{agent} did not finish: it reached its limit of {steps}."
                ));
            }
            Err(stop) => {
                let why = stop.to_string();
                facts.push(format!(
                    "{agent} did not finish: {}.",
                    why.trim_end_matches('.')
                ));
            }
        }
        // In plan mode a writer can't write, and may still say that it has.
        if can_write(state) || state.registry.tools.iter().any(Tool::only_writes) {
            facts.push(describe_changes(state).await?);
        }
        Ok(Self {
            result,
            facts: facts.join(" "),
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

    /// The whole report as the parent's model gets it: the subagent's words, and then the facts.
    /// If it did not finish, that comes first.
    pub fn text(&self) -> String {
        match self.words() {
            None => self.facts.clone(),
            Some(words) if self.result.is_err() => {
                clip(&format!("{}\n{words}", self.facts), MAX_OUTPUT_BYTES).into()
            }
            Some(words) if self.facts.is_empty() => clip(&words, MAX_OUTPUT_BYTES).into(),
            // `clip` cuts out the middle, so the facts are never lost.
            Some(words) => clip(&format!("{words}\n[{}]", self.facts), MAX_OUTPUT_BYTES).into(),
        }
    }
}

/// Names the files that the subagent has changed. "None" matters too, if it claims to have done so.
async fn describe_changes(state: &State) -> Result<String> {
    let work = state.history.work_since(0).await?;
    let files = files_changed(&work).join(", ");
    let files = if files.is_empty() {
        "none".into()
    } else {
        clip(&files, MAX_FILES_BYTES)
    };
    // The history shows which files the file tools changed, but not which files a command changed.
    if work
        .iter()
        .flat_map(|it| &it.calls)
        .any(|call| is_a_command(call, state))
    {
        return Ok(format!("Files changed, other than by commands: {files}."));
    }
    Ok(format!("Files changed: {files}."))
}

/// Whether `call` is to a tool that runs shell commands.
fn is_a_command(call: &ToolCall, state: &State) -> bool {
    let tool = state.registry.find(&call.name, &state.grants);
    tool.is_ok_and(|tool| tool.reach == Reach::Shell)
}
