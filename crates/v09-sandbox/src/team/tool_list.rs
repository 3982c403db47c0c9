//! Reads a list of tools from front matter. The list may use Claude Code's names for the tools, or
//! ours.

use crate::grants::stands_for;
use anyhow::{Result, ensure};
use serde_json::Value;

/// Each pair has Claude Code's name for a tool, and then our name for it.
const THEIR_NAMES: [(&str, &str); 11] = [
    ("Read", "read_file"),
    ("Glob", "list_dir"),
    ("LS", "list_dir"),
    ("Grep", "grep_search"),
    ("Write", "write_file"),
    ("Edit", "edit_file"),
    ("MultiEdit", "edit_file"),
    ("Bash", "run_command"),
    ("WebFetch", "fetch_url"),
    ("WebSearch", "web_search"),
    ("Skill", "activate_skill"),
];

/// The tools in a field such as `tools` or `disallowedTools`, under our names.
#[derive(Clone, Default)]
pub struct ToolList {
    /// The tools that are listed with no pattern, as in `Bash`.
    whole: Vec<String>,
    /// The tools that are listed with a pattern, as in `Bash(git:*)`.
    in_part: Vec<String>,
}

impl ToolList {
    /// Reads a field that is written either as `a, b` or as `[a, b]`.
    pub fn parse(field: &Value) -> Result<Self> {
        ensure!(
            !field.is_object(),
            "write its tools as a list, such as `Read, Grep`"
        );
        // A YAML list is turned into JSON text, so that one loop can read both forms.
        let text = field.as_str().map_or(field.to_string(), str::to_owned);
        let mut list = Self::default();
        // Every start reads the built-in agents' lists, and a regular expression is slow to compile.
        let mut rest = text.as_str();
        while let Some((name, after)) = next_name(rest) {
            let known = THEIR_NAMES
                .iter()
                .find(|(theirs, _)| theirs.eq_ignore_ascii_case(name));
            let ours = known.map_or(name, |(_, ours)| ours).to_owned();
            if after.trim_start_matches(' ').starts_with('(') {
                list.in_part.push(ours);
                // Go on after the pattern. If it is never closed, it takes the rest of the text.
                rest = after.split_once(')').map_or("", |(_pattern, rest)| rest);
            } else {
                list.whole.push(ours);
                rest = after;
            }
        }
        Ok(list)
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.in_part.is_empty()
    }

    /// Whether a list of what is allowed gives `tool`. We can't limit a tool to a pattern, so we
    /// make the safe choice: an entry with a pattern grants nothing, and forbids the whole tool.
    pub fn grants(&self, tool: &str) -> bool {
        self.whole
            .iter()
            .any(|name| stands_for(name, tool) || name == "*")
    }

    /// Whether a list of what is disallowed takes `tool` away.
    pub fn forbids(&self, tool: &str) -> bool {
        if tool == "research_topic" && (self.forbids("web_search") || self.forbids("fetch_url")) {
            // `research_topic` both searches and fetches, so it needs both of those tools.
            return true;
        }
        self.grants(tool) || self.in_part.iter().any(|name| stands_for(name, tool))
    }
}

/// Returns the first tool's name in `text`, and the text after it. Other characters, such as commas
/// and quotation marks, are skipped.
fn next_name(text: &str) -> Option<(&str, &str)> {
    let is_in_a_name = |c: char| c.is_ascii_alphanumeric() || "_*-".contains(c);
    let text = &text[text.find(is_in_a_name)?..];
    let end = text.find(|c| !is_in_a_name(c)).unwrap_or(text.len());
    Some(text.split_at(end))
}
