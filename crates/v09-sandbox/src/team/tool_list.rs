//! A list of tools as people write it in front matter, with Claude Code's names for them or ours.

use crate::permissions::stands_for;
use anyhow::{Result, ensure};
use serde_json::Value;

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

#[derive(Default)]
pub struct ToolList {
    whole: Vec<String>,
    /// Those that come with a pattern, as in `Bash(git:*)`.
    in_part: Vec<String>,
}

impl ToolList {
    /// It may be written `a, b` or `[a, b]`.
    pub fn parse(field: &Value) -> Result<Self> {
        ensure!(
            !field.is_object(),
            "write its tools as a list, such as `Read, Grep`"
        );
        let text = field.as_str().map_or(field.to_string(), str::to_owned);
        let mut list = Self::default();
        // A name, and perhaps a pattern in brackets.
        for entry in regex::regex!(r"([A-Za-z0-9_*-]+) *(\([^)]*\)?)?").captures_iter(&text) {
            let known = THEIR_NAMES
                .iter()
                .find(|(name, _)| name.eq_ignore_ascii_case(&entry[1]));
            let ours = known.map_or(&entry[1], |(_, ours)| ours).to_owned();
            if entry.get(2).is_some() {
                list.in_part.push(ours);
            } else {
                list.whole.push(ours);
            }
        }
        Ok(list)
    }

    pub fn is_empty(&self) -> bool {
        self.whole.is_empty() && self.in_part.is_empty()
    }

    /// We can't hold a tool to a pattern, so we err on the side of less: such an entry grants
    /// nothing, and forbids the whole tool.
    pub fn grants(&self, tool: &str) -> bool {
        self.whole
            .iter()
            .any(|name| stands_for(name, tool) || name == "*")
    }

    /// Whether a list of what is disallowed takes `tool` away.
    pub fn forbids(&self, tool: &str) -> bool {
        if tool == "research_topic" && (self.forbids("web_search") || self.forbids("fetch_url")) {
            return true; // it is made of those two
        }
        self.grants(tool) || self.in_part.iter().any(|name| stands_for(name, tool))
    }
}
