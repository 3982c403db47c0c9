//! The system prompt: the first message of every request, which tells the model what it is for.
//!
//! It names no tool, because a tool may be switched off. Each tool's description says when to use it.

use crate::store::Store;
use anyhow::Result;
use common::{Kind, Message};
use jiff::ZonedDateTime;
use workspace_files::Workspace;

/// `include_str!` reads the file when the program is compiled.
const BASE: &str = include_str!("system.md");
/// Explains `common::LABEL`, which goes before all that we add to a user's message.
const ABOUT_THE_LABEL: &str = "\n\nText under [Added by the agent] is from the program that runs you, \
                               and not from the user.";

pub async fn build(store: &Store, workspace: &Workspace) -> Result<Message> {
    let profile = store.run(|store| store.profile()).await?;
    let instructions = [BASE, &profile].concat();
    Ok(with_setting(&instructions, workspace))
}

/// `instructions`, followed by what the model can't know: the date, and where it is working.
pub fn with_setting(instructions: &str, workspace: &Workspace) -> Message {
    let day = ZonedDateTime::now().date().to_string();
    let folder = workspace
        .root()
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    let is_in_git = workspace
        .root()
        .ancestors()
        .any(|folder| folder.join(".git").exists());
    let setting = format!(
        "\n\nDate: {day}. System: {}. Shell: {}. Workspace name: {:?}. Git repository: {}.",
        std::env::consts::OS,
        shell_runner::shell_name(),
        text::one_line(&folder, 64),
        if is_in_git { "yes" } else { "no" },
    );
    let mut prompt = Message::system([instructions, ABOUT_THE_LABEL].concat());
    prompt.add(Kind::Date { day }, setting);
    prompt
}
