//! A `SKILL.md`: front matter, then instructions in Markdown.
//!
//! `allowed-tools` is read with the rest and then ignored. A skill is text that came with a
//! download or a clone, and text must never grant a permission.

use crate::front_matter;
use anyhow::{Result, ensure};
use std::path::Path;
use text::one_line;
use workspace_files::Workspace;

const MAX_DESCRIPTION_CHARS: usize = 1024;

pub struct Skill {
    pub name: String,
    pub description: String,
    pub body: String,
    /// A workspace of its own, which keeps the `file` argument inside it.
    pub folder: Workspace,
    pub for_model: bool,
    pub for_user: bool,
}

impl Skill {
    pub fn load(path: &Path, folder: Workspace) -> Result<Self> {
        Self::parse(&front_matter::read(path)?, folder)
    }

    pub fn parse(text: &str, folder: Workspace) -> Result<Self> {
        let (front, body) = front_matter::split(text)?;
        let is_yes = |word: String| ["true", "yes", "on", "1"].contains(&&*word.to_lowercase());
        let flag = |key| front.text(key).map(is_yes);

        // As in Claude Code, the folder and the first paragraph stand in for missing fields.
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

    /// The body, with `$ARGUMENTS`, `$0`, `$1`… filled in.
    pub fn instructions(&self, arguments: &str) -> String {
        super::arguments::fill(&self.body, arguments, self.folder.root())
    }
}
