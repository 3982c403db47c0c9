//! What comes back from a subagent. Its answer is only a claim, so we put the facts in front of it.

use crate::ending::Stop;
use crate::state::State;
use crate::store::changes::files_changed;
use crate::tool::Reach;
use anyhow::Result;
use common::ToolCall;
use text::{MAX_OUTPUT_BYTES, clip, count};

const MAX_FILES_BYTES: usize = 2000;

pub struct Report {
    /// Its answer, or why it has none.
    pub result: Result<String, Stop>,
    /// Who it was, how it ended, and what it changed.
    pub facts: String,
    /// How far it got, if it did not finish.
    findings: Option<String>,
}

impl Report {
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

    /// The subagent's answer, or else what it had found.
    pub fn words(&self) -> Option<String> {
        match &self.result {
            Ok(answer) => Some(answer.clone()),
            Err(_) => Some(format!(
                "Its report is partial.\n{}",
                self.findings.as_ref()?
            )),
        }
    }

    /// For the parent.
    pub fn text(&self) -> String {
        let Some(words) = self.words() else {
            return self.facts.clone();
        };
        clip(&format!("{}\n{words}", self.facts), MAX_OUTPUT_BYTES).into()
    }
}

fn is_a_command(call: &ToolCall, state: &State) -> bool {
    let tool = state.registry.find(&call.name, &state.grants);
    tool.is_ok_and(|tool| tool.reach == Reach::Shell)
}
