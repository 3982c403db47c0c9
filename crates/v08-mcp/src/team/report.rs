//! What comes back from a child. Its answer is only a claim, so we put the facts in front of it.

use crate::stop::Stop;
use crate::turn::Turn;
use anyhow::Result;
use text::{MAX_OUTPUT_BYTES, clip, count};

const MAX_FILES_BYTES: usize = 2000;

pub struct Report {
    pub ending: Result<String, Stop>,
    /// Who it was, how it ended, and what it changed.
    pub facts: String,
    /// How far it got, if it did not finish.
    findings: Option<String>,
}

impl Report {
    pub(super) fn new(
        agent: &str,
        ending: Result<String, Stop>,
        findings: Option<String>,
        turn: &Turn,
    ) -> Result<Self> {
        let steps = count(turn.limits.max_steps, "step");
        let how = match &ending {
            Ok(_) => "answered.".to_owned(),
            Err(Stop::Steps) => {
                format!("did not finish: it reached its limit of {steps}.")
            }
            Err(stop) => format!("did not finish: {}.", stop.to_string().trim_end_matches('.')),
        };
        let session = &turn.state.history;
        let files = Vec::from_iter(session.files_changed(0)?).join(", ");
        let files = if files.is_empty() { "none".into() } else { clip(&files, MAX_FILES_BYTES) };
        let mut facts = format!("{agent} {how} Files changed: {files}.");
        if session.originals()?.iter().flat_map(|it| &it.calls).any(|it| it.name == "run_command") {
            facts += " Any that a command changed are not listed.";
        }
        Ok(Self { ending, facts, findings })
    }

    /// The child's answer, or else what it had found.
    pub fn words(&self) -> Option<String> {
        match &self.ending {
            Ok(answer) => Some(answer.clone()),
            Err(_) => Some(format!("Its report is partial.\n{}", self.findings.as_ref()?)),
        }
    }

    /// For the parent.
    pub fn text(&self) -> String {
        let Some(words) = self.words() else { return self.facts.clone() };
        clip(&format!("{}\n{words}", self.facts), MAX_OUTPUT_BYTES).into()
    }
}
