//! An agent's file: front matter, then its system prompt. The format is Claude Code's.
//!
//! Fields such as `permissionMode` and `hooks` are ignored. As with a skill, text must never grant
//! a permission.

use super::tool_list::ToolList;
use crate::front_matter::{self, FrontMatter};
use agent_files::shorten_description;
use anyhow::{Context, Result};
use std::num::NonZeroUsize;

const CLAUDE: [&str; 4] = ["claude", "opus", "sonnet", "haiku"];
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Where a definition was found.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    BuiltIn,
    /// The user's home folder, or one that they have named.
    User,
    /// Such a file may have come with someone else's repository.
    Workspace,
}

pub struct Definition {
    pub name: String,
    pub description: String,
    pub prompt: String,
    pub max_steps: Option<NonZeroUsize>,
    pub source: Source,
    model: Option<String>,
    /// `None` is all of the parent's.
    pub tools: Option<ToolList>,
    disallowed: ToolList,
    /// The agent whose name a workspace's file has taken. It gets no tool that that agent lacks.
    replaces: Option<Box<Definition>>,
}

impl Definition {
    pub fn parse(text: &str, file_stem: &str) -> Result<Self> {
        let (front, body) = front_matter::split(text)?;
        let description = front
            .text("description")
            .context("give it a `description`")?;
        let max_steps = match front.text("maxTurns") {
            Some(number) => Some(number.parse().ok().context("make `maxTurns` 1 or more")?),
            None => None,
        };
        Ok(Self {
            name: front.name(file_stem),
            description: shorten_description(&description, MAX_DESCRIPTION_CHARS),
            prompt: body.to_owned(),
            max_steps,
            source: Source::User,
            model: front.text("model"),
            tools: tool_list(&front, "tools")?,
            disallowed: tool_list(&front, "disallowedTools")?.unwrap_or_default(),
            replaces: None,
        })
    }

    pub fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.trim())
    }

    pub fn allows(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|list| list.grants(tool))
            && !self.disallowed.forbids(tool)
            && self
                .replaces
                .as_ref()
                .is_none_or(|replaced| replaced.allows(tool))
    }

    /// Notes that this agent is used in place of `other`, which has the same name.
    pub fn take_place_of(&mut self, other: Definition) {
        if self.source == Source::Workspace && other.source != Source::Workspace {
            self.replaces.get_or_insert(Box::new(other));
        }
    }

    /// The model to use in place of the parent's. A plain word such as `sonnet` is an alias, which
    /// no server knows. And a file that was written for Claude must work on other servers too.
    pub fn model_beside(&self, parents: &str) -> Option<&str> {
        let model = self.model.as_deref()?;
        let is_an_alias = model.chars().all(char::is_alphabetic) || model.contains([' ', '[']);
        let is_claude = |name: &str| CLAUDE.iter().any(|word| name.to_lowercase().contains(word));
        let is_out_of_reach = is_claude(model) && !is_claude(parents);
        (!is_an_alias && !is_out_of_reach).then_some(model)
    }
}

fn tool_list(front: &FrontMatter, key: &str) -> Result<Option<ToolList>> {
    match front.text(key) {
        Some(_) => ToolList::parse(&front.fields[key]).map(Some),
        None => Ok(None),
    }
}
