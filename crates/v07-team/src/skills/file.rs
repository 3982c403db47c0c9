//! Reads a `SKILL.md`, which has front matter and then instructions in Markdown.
//!
//! The field `allowed-tools` is ignored on purpose. A skill is text that may have come with a
//! download or a cloned project, and such text must never grant a permission.

use crate::front_matter;
use anyhow::{Result, ensure};
use std::path::Path;
use text::one_line;
use workspace_files::Workspace;

const MAX_DESCRIPTION_CHARS: usize = 1024;

/// A skill, as read from its `SKILL.md`.
pub struct Skill {
    pub name: String,
    /// One line that tells the model when to use the skill.
    pub description: String,
    /// The instructions, with their placeholders not yet filled in.
    pub body: String,
    /// The skill's folder. It is a `Workspace`, so the tool's `file` argument can't lead out of it.
    pub folder: Workspace,
    /// Whether the model may load the skill. `disable-model-invocation: true` forbids that.
    pub for_model: bool,
    /// Whether the user may load the skill. `user-invocable: false` forbids that.
    pub for_user: bool,
}

impl Skill {
    pub fn load(path: &Path, folder: Workspace) -> Result<Self> {
        Self::parse(&front_matter::read(path)?, folder)
    }

    /// Makes a skill from the text of the `SKILL.md` in `folder`.
    pub fn parse(text: &str, folder: Workspace) -> Result<Self> {
        let (front, body) = front_matter::split(text)?;
        let is_yes = |word: String| ["true", "yes", "on", "1"].contains(&&*word.to_lowercase());
        // `flag` gives `None` for a missing field, so that each flag can have its own default.
        let flag = |key| front.text(key).map(is_yes);

        // As in Claude Code, the default name is the folder's name, and the default description is
        // the first paragraph that is not a heading.
        let folder_name = folder
            .root()
            .file_name()
            .unwrap_or_default()
            .to_string_lossy();
        let paragraph = body
            .split("\n\n")
            .find(|it| !it.trim_start().starts_with('#'));
        let description = front
            .text("description")
            .unwrap_or(paragraph.unwrap_or(body).into());
        ensure!(
            !description.trim().is_empty(),
            "it is empty. Give it a description and instructions"
        );
        let description = description + " " + &front.text("when_to_use").unwrap_or_default();
        Ok(Self {
            name: front.name(&folder_name),
            description: one_line(&description, MAX_DESCRIPTION_CHARS),
            body: body.to_owned(),
            for_model: flag("disable-model-invocation") != Some(true),
            for_user: flag("user-invocable") != Some(false),
            folder,
        })
    }

    /// Returns the body, with placeholders such as `$ARGUMENTS` and `$0` filled in.
    pub fn instructions(&self, arguments: &str) -> String {
        super::arguments::fill(&self.body, arguments, self.folder.root())
    }
}
