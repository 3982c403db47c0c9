//! One step of a plan: as the model submits it, as it is stored, and as people read it.

use anyhow::{Result, bail, ensure};
use regex::regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;
use text::one_line;

#[derive(Deserialize, JsonSchema)]
#[serde(expecting = "a step as an object with `title` and `detail`")]
pub struct NewStep {
    title: String,
    /// The paths and the exact changes
    detail: String,
    /// Shell command that only tests, and passes if the step worked
    check: Option<String>,
    /// Omit unless one of the agents of `delegate` should do it
    agent: Option<String>,
}

impl NewStep {
    /// Refuses a step that could not be carried out with nobody to ask. `number` counts from 1.
    pub fn accept(self, number: usize) -> Result<Step> {
        let has_words = |text: &str| text.contains(char::is_alphanumeric);
        ensure!(
            has_words(&self.title) && has_words(&self.detail),
            "step {number} is empty. Give it a title and a detail, and submit again."
        );
        if let Some(words) = undecided(&format!("{}\n{}", self.title, self.detail)) {
            bail!(
                "step {number} is undecided (\"{words}\"). Nobody can be asked later: look it up, or \
                 decide and list the assumption. If it is text in a file, quote it."
            );
        }
        Ok(Step {
            title: one_line(&self.title, 200),
            detail: self.detail,
            check: self.check.filter(|command| !command.trim().is_empty()),
            agent: self.agent.filter(|name| !name.trim().is_empty()),
            ..Step::default()
        })
    }
}

/// The words with which a step puts off a decision, if it has any.
fn undecided(step: &str) -> Option<String> {
    // "Replace `TBD` with 2.0" is decided, and so is 等待定时器. Such words are taken out first.
    let harmless =
        regex!(r#"`[^`]*`|"[^"]*"|\B'[^']*'\B|“[^”]*”|(?i:make \S+ ask)|[等期对]待|访问"#);
    let rest = harmless.replace_all(step, " ");
    let putting_off = regex!(
        r"(?mi-u:\b(tbd|to be decided|to be determined|ask (the )?user)\b|^todo$)|待定|待确认|问用户|[与和向]用户确认"
    );
    Some(putting_off.find(&rest)?.as_str().to_owned())
}

/// This is stored as JSON, so a new field needs a default.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Step {
    pub title: String,
    pub detail: String,
    /// A command that passes if the step has worked.
    pub check: Option<String>,
    /// The subagent that is to do it, if any is.
    pub agent: Option<String>,
    pub status: Status,
    /// What came of it.
    pub note: String,
}

impl Step {
    /// The lines that say how it is to be done.
    pub fn instructions(&self) -> Vec<String> {
        let mut lines = vec![self.detail.clone()];
        if let Some(name) = &self.agent {
            lines.push(format!("Agent: {name}"));
        }
        if let Some(command) = &self.check {
            lines.push(format!("Check: {command}"));
        }
        lines
    }
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
pub enum Status {
    #[default]
    Pending,
    Done,
    /// The model says that it is done, and its check could not run.
    Unchecked,
    Failed,
    Skipped,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Status::Pending => "Pending",
            Status::Done => "Done",
            Status::Unchecked => "Done, unchecked",
            Status::Failed => "Failed",
            Status::Skipped => "Skipped",
        })
    }
}

/// How a step has ended.
pub struct Verdict {
    pub status: Status,
    pub note: String,
}

impl Verdict {
    pub fn new(status: Status, note: impl Into<String>) -> Self {
        Self {
            status,
            note: note.into(),
        }
    }
}
