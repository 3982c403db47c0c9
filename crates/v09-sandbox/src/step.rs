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
    /// Omit unless another agent should do it
    agent: Option<String>,
}

impl NewStep {
    /// Turns the submitted step into a [`Step`]. This fails if the step is empty or leaves a
    /// decision open, because nobody can be asked while it runs. `number` counts from 1.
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

/// Returns the words with which a step leaves a decision for later, if it has any.
fn undecided(step: &str) -> Option<String> {
    // First remove the text that could match by mistake. That is quoted text, as in
    // "Replace `TBD` with 2.0", and phrases such as "make it ask the user". It is also a
    // few Chinese words: 等待定时器 ("wait for the timer") happens to contain 待定 ("to be
    // decided").
    let harmless =
        regex!(r#"`[^`]*`|"[^"]*"|\B'[^']*'\B|“[^”]*”|(?i:make \S+ ask)|[等期对]待|访问"#);
    let rest = harmless.replace_all(step, " ");
    // `(?mi-u:…)` ignores case, lets `^` and `$` match at each line, and treats only ASCII as
    // letters. The Chinese phrases mean "to be decided", "to be confirmed", "ask the user" and
    // "confirm with the user".
    let putting_off = regex!(
        r"(?mi-u:\b(tbd|to be decided|to be determined|ask (the )?user)\b|^todo$)|待定|待确认|问用户|[与和向]用户确认"
    );
    Some(putting_off.find(&rest)?.as_str().to_owned())
}

/// One step of a plan, and how it has gone.
///
/// Steps are stored as JSON. A new field needs a default, so that stored steps can still be read.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Step {
    pub title: String,
    /// What to do, with the paths and the exact changes.
    pub detail: String,
    /// A command that passes if the step has worked.
    pub check: Option<String>,
    /// The subagent that is to do it, if any is.
    pub agent: Option<String>,
    pub status: Status,
    /// What the step achieved, or why it did not.
    pub note: String,
}

impl Step {
    /// Returns the lines that say how the step is to be done.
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

/// How far a step has got.
#[derive(Clone, Copy, Default, Deserialize, PartialEq, Serialize)]
pub enum Status {
    #[default]
    /// The step has not started, or it was interrupted.
    Pending,
    Done,
    /// The model says that the step is done, but the step's check was not run.
    Unchecked,
    Failed,
    /// The step failed, and the user chose to go on without it.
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
