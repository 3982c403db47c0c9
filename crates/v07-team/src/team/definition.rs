//! Reads the file that defines an agent. The file has front matter, and then the agent's system
//! prompt. The format is Claude Code's.
//!
//! Fields such as `permissionMode` and `hooks` are ignored. As with a skill, a text file must never
//! grant a permission.

use super::tool_list::ToolList;
use crate::front_matter::{self, FrontMatter};
use agent_files::shorten_description;
use anyhow::{Context, Result};
use std::num::NonZeroUsize;

/// A model whose name contains one of these words is taken to be a Claude model.
const CLAUDE: [&str; 4] = ["claude", "opus", "sonnet", "haiku"];
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// Where a definition was found.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    /// The definition is part of this program.
    BuiltIn,
    /// The file is in the user's home folder, or in a folder that they have named with `--agents`.
    User,
    /// The file is in the workspace, so it may have come with someone else's repository.
    Workspace,
}

/// One kind of agent, as its file describes it. Many subagents can be started from one definition.
#[derive(Clone)]
pub struct Definition {
    pub name: String,
    /// Tells the parent's model what the agent is for.
    pub description: String,
    /// The body of the file, which begins the subagent's system prompt.
    pub prompt: String,
    /// The file's `maxTurns`. It can lower the limit on steps, but never raise it.
    pub max_steps: Option<NonZeroUsize>,
    pub source: Source,
    /// The model that the file asks for. `model_beside` decides whether it can be used.
    model: Option<String>,
    /// The tools that the file asks for. `None` means all of the parent's tools.
    pub tools: Option<ToolList>,
    /// The tools that the agent must not have, even if `tools` lists them.
    disallowed: ToolList,
    /// The user's or built-in agent that this workspace file replaces, because it has the same
    /// name. This agent gets no tool that the replaced agent lacks.
    replaces: Option<Box<Definition>>,
}

impl Definition {
    /// Reads a definition from the text of its file. `file_stem` is the agent's name if the front
    /// matter gives none. The source is set to `User`, and the caller corrects it if needed.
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

    /// Whether the agent has this name. ASCII case and spaces around `name` are ignored.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name.trim())
    }

    /// Whether the definition lets the agent have the tool with this name.
    pub fn allows(&self, tool: &str) -> bool {
        self.tools.as_ref().is_none_or(|list| list.grants(tool))
            && !self.disallowed.forbids(tool)
            && self
                .replaces
                .as_ref()
                .is_none_or(|replaced| replaced.allows(tool))
    }

    /// Notes that this agent is used in place of `other`, which has the same name. If only this one
    /// comes from the workspace, `other` is kept in order to limit its tools.
    pub fn take_place_of(&mut self, other: Definition) {
        if self.source == Source::Workspace && other.source != Source::Workspace {
            self.replaces.get_or_insert(Box::new(other));
        }
    }

    /// The model to use in place of the parent's model, which is `parents`. `None` means that the
    /// subagent uses the parent's model.
    pub fn model_beside(&self, parents: &str) -> Option<&str> {
        let model = self.model.as_deref()?;
        // A name such as `sonnet` or `opus[1m]` is an alias, which no server knows.
        let is_an_alias = model.chars().all(char::is_alphabetic) || model.contains([' ', '[']);
        let is_claude = |name: &str| CLAUDE.iter().any(|word| name.to_lowercase().contains(word));
        // A file that names a Claude model must also work on a server that has no such model.
        let is_out_of_reach = is_claude(model) && !is_claude(parents);
        (!is_an_alias && !is_out_of_reach).then_some(model)
    }
}

/// Reads the list of tools in the field `key`. Returns `None` if the field is missing or blank.
fn tool_list(front: &FrontMatter, key: &str) -> Result<Option<ToolList>> {
    match front.text(key) {
        Some(_) => ToolList::parse(&front.fields[key]).map(Some),
        None => Ok(None),
    }
}
