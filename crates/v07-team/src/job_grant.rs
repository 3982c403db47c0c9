//! What one scheduled job may do with no question. A job runs when nobody is there to answer, so the
//! user answers once, when the job is made.
//!
//! That yes has to hold for months, against whatever the job may read by then. So a grant is narrow: it
//! names files and groups. It can't allow a command, and it counts only where `decide` would otherwise
//! ask an ordinary question. A secret still needs a person, and a tool that is off stays off.

use anyhow::{Context, Result, ensure};
use globset::{GlobBuilder, GlobMatcher};
use secrets::paths::plain;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use workspace_files::Change;

/// More than this would not be read before it was agreed to.
const MAX_PATTERNS: usize = 5;
const MAX_PATTERN_CHARS: usize = 100;
/// Agents obey these files. Other programs obey files whose names begin with a dot, such as `.git`.
const INSTRUCTIONS: [&str; 3] = ["AGENTS.md", "CLAUDE.md", "SKILL.md"];

/// The default grants nothing, and a job that was stored with no grant gets the default.
#[derive(Clone, Default, Deserialize, PartialEq, Serialize)]
pub struct JobGrant {
    /// Patterns such as `reports/*`. A `*` stays in one folder, and `**` goes into those below.
    pub may_write: Vec<String>,
    /// The names of the groups that it may post a text to.
    pub may_send_to: Vec<String>,
    /// Patterns for the files that it may send to those groups.
    pub may_send_files: Vec<String>,
    /// What else programs obey, such as the folder of `--skills`. These are found anew for each run.
    #[serde(skip)]
    pub instruction_paths: Vec<PathBuf>,
}

/// What a call is about to post.
pub struct Post {
    pub to: String,
    /// Where the file really is in the workspace, if there is one.
    pub file: Option<String>,
}

impl JobGrant {
    /// Makes a grant of what the model has asked for. Fails for one that could mislead the user.
    pub fn new(
        may_write: &[String],
        may_send_to: &[String],
        may_send_files: &[String],
    ) -> Result<Self> {
        ensure!(
            may_send_files.is_empty() || !may_send_to.is_empty(),
            "`may_send_files` needs `may_send_to`."
        );
        ensure!(
            may_send_to.len() <= MAX_PATTERNS,
            "give at most {MAX_PATTERNS} groups."
        );
        Ok(Self {
            may_write: checked(may_write)?,
            may_send_to: may_send_to.to_vec(),
            may_send_files: checked(may_send_files)?,
            instruction_paths: Vec::new(),
        })
    }

    pub fn is_empty(&self) -> bool {
        self.may_write.is_empty() && self.may_send_to.is_empty()
    }

    /// Whether the grant covers a call that makes this `change` or this `post`.
    pub fn allows(&self, change: Option<&Change>, post: Option<&Post>) -> bool {
        match (change, post) {
            (Some(change), _) => {
                matches_any(&self.may_write, change.path()) && !self.is_to_instructions(change)
            }
            (_, Some(Post { to, file })) => {
                let may_send = |path: &String| matches_any(&self.may_send_files, path);
                self.may_send_to.contains(to) && file.as_ref().is_none_or(may_send)
            }
            _ => false,
        }
    }

    /// A link can make a file with any name into instructions.
    fn is_to_instructions(&self, change: &Change) -> bool {
        let real = change.workspace().root().join(change.path());
        self.instruction_paths
            .iter()
            .any(|path| real.starts_with(path))
            || INSTRUCTIONS.iter().any(|name| change.is_to(name))
    }

    /// The grant in the words that the user agrees to, such as "write reports/*; post texts to team".
    pub fn describe(&self) -> String {
        let groups = self.may_send_to.join(", ");
        let mut rights = Vec::new();
        if !self.may_write.is_empty() {
            rights.push(format!("write {}", self.may_write.join(", ")));
        }
        if !self.may_send_to.is_empty() {
            rights.push(format!("post texts to {groups}"));
        }
        if !self.may_send_files.is_empty() {
            rights.push(format!(
                "send the files {} to {groups}",
                self.may_send_files.join(", ")
            ));
        }
        if rights.is_empty() {
            "nothing".into()
        } else {
            rights.join("; ")
        }
    }
}

/// Returns the patterns in the form in which they are matched.
fn checked(patterns: &[String]) -> Result<Vec<String>> {
    ensure!(
        patterns.len() <= MAX_PATTERNS,
        "give at most {MAX_PATTERNS} patterns."
    );
    let mut tidy = Vec::new();
    for pattern in patterns {
        let mut pattern = pattern
            .trim()
            .replace('\\', "/")
            .trim_start_matches("./")
            .to_owned();
        if pattern.ends_with('/') {
            pattern += "**";
        }
        // The user must be able to see what it covers, so braces and line ends are not among these.
        let is_plain = pattern
            .chars()
            .all(|c| c.is_alphanumeric() || "*?/._- ()（）".contains(c));
        let is_inside = !pattern.is_empty() && !pattern.starts_with('/');
        ensure!(
            is_plain && is_inside && pattern.chars().count() <= MAX_PATTERN_CHARS,
            "give each pattern as a short path in the folder, such as reports/*.docx."
        );
        ensure!(
            !is_protected(&pattern),
            "no job can be granted `{pattern}`, since programs obey such files."
        );
        matcher(&pattern)?;
        tidy.push(pattern);
    }
    Ok(tidy)
}

fn matches_any(patterns: &[String], path: &str) -> bool {
    let matches = |pattern: &String| matcher(pattern).is_ok_and(|matcher| matcher.is_match(path));
    patterns.iter().any(matches) && !is_protected(path)
}

fn matcher(pattern: &str) -> Result<GlobMatcher> {
    let glob = GlobBuilder::new(pattern).literal_separator(true).build();
    Ok(glob
        .with_context(|| format!("`{pattern}` is not a pattern"))?
        .compile_matcher())
}

fn is_protected(path: &str) -> bool {
    Path::new(path).iter().any(|name| {
        let is_hidden = name.to_string_lossy().starts_with('.');
        is_hidden
            || INSTRUCTIONS
                .iter()
                .any(|other| other.eq_ignore_ascii_case(&plain(name)))
    })
}
