//! Activates and ends skills. A skill's instructions are added as a message at the end of the view,
//! so the provider's cache of all earlier messages stays valid.
//!
//! A skill is active while the view holds a part of the kind `Kind::Skill` with its name. There is
//! no other record, so nothing has to be restored on resume, and nothing can disagree with what the
//! model sees.

use super::file::Skill;
use crate::context_window;
use crate::store::session::Session;
use anyhow::{Result, ensure};
use common::{Kind, Message, Part, Request, Role, ToolSpec};
use text::estimate_tokens;
use workspace_files::Workspace;

/// The name of the tool with which the model loads a skill.
pub const TOOL: &str = "activate_skill";
/// Skills must leave at least this many tokens of the window for the work itself.
const WORKING_TOKENS: usize = 600;
/// The most files of a skill's folder that are listed after its instructions.
const MAX_LISTED_FILES: usize = 40;

/// The names of the active skills.
pub fn active(view: &[Message]) -> Vec<String> {
    view.iter()
        .filter_map(skill_in)
        .map(str::to_owned)
        .collect()
}

pub fn is_active(name: &str, view: &[Message]) -> bool {
    view.iter().any(|message| skill_in(message) == Some(name))
}

/// Returns the name of the skill whose instructions `message` holds. This looks at the kind of the
/// first part and not at the text, so a file or a page can't pretend to be a skill.
fn skill_in(message: &Message) -> Option<&str> {
    match &message.parts.first()?.kind {
        Kind::Skill { name } => Some(name),
        _ => None,
    }
}

/// Returns how many tokens the system prompt and the active skills may take together, after room is
/// set aside for `tools` and for the work itself.
pub fn room(tools: &[ToolSpec], window: usize) -> usize {
    let tools = Request {
        messages: &[],
        tools,
    }
    .estimate_tokens();
    context_window::limit(window).saturating_sub(tools + WORKING_TOKENS)
}

/// Returns the text that activates `skill`: its instructions, and a list of its other files.
///
/// A skill that doesn't fit in the [`room`] is refused and not shortened, because half of the
/// instructions would be worse than none.
pub async fn instructions(
    skill: &Skill,
    arguments: &str,
    room: usize,
    view: &[Message],
    workspace: &Workspace,
) -> Result<String> {
    let name = &skill.name;
    let mut text = format!(
        "<skill name=\"{name}\">\n{}\n",
        skill.instructions(arguments)
    );

    let folder = skill.folder.clone();
    let mut files = tasks::on_shared_threads(move || Ok(folder.files(MAX_LISTED_FILES))).await?;
    files.retain(|file| !file.eq_ignore_ascii_case("SKILL.md"));
    if !files.is_empty() {
        let folder = skill.folder.root();
        // The folder is shown as a relative path if it is inside the workspace.
        let folder = folder
            .strip_prefix(workspace.root())
            .unwrap_or(folder)
            .display();
        text += &format!(
            "\nFiles in {folder}, to read with {TOOL}: {}\n",
            files.join(", ")
        );
    }

    // The system prompt and the skills that are already active have used part of the room.
    let (view, pinned) = pin(view);
    let taken: usize = view[..pinned].iter().map(Message::estimate_tokens).sum();
    let needed = estimate_tokens(&text);
    let free = room.saturating_sub(taken);
    ensure!(
        needed <= free,
        "the skill {name} is too large for the window: it needs {needed} tokens and {free} are \
         free. The user can raise --context-window, or /unskill another"
    );
    Ok(text + "</skill>")
}

/// Ends a skill, by replacing its instructions and its files in the view with a short notice. It is
/// not enough to tell the model to ignore a text that it can still see.
pub async fn end(name: &str, session: &mut Session) -> Result<()> {
    ensure!(
        is_active(name, session),
        "the skill `{name}` is not active; /skills shows which are"
    );
    let mut view = session.to_vec();
    for message in &mut view {
        let holds_its_file = message.has(&Kind::SkillFile { name: name.into() });
        if skill_in(message) == Some(name) || holds_its_file {
            let text = format!("[The user has ended the skill {name}. Do not follow it.]");
            message.parts = vec![Part::new(Kind::SkillEnded { name: name.into() }, text)];
        }
    }
    session.replace_view(view).await
}

/// Whether `view` holds the notice that the user has ended this skill.
pub fn was_ended(name: &str, view: &[Message]) -> bool {
    let ended = Kind::SkillEnded { name: name.into() };
    view.iter().any(|message| message.has(&ended))
}

/// Returns the view with the active skills moved to just after the system prompt. It also returns
/// how many messages the system prompt and those skills are. Compaction keeps those messages whole.
pub fn pin(view: &[Message]) -> (Vec<Message>, usize) {
    let mut pinned = view[..1].to_vec();
    let mut rest = Vec::new();
    for message in &view[1..] {
        if skill_in(message).is_none() {
            rest.push(message.clone());
            continue;
        }
        let skill = &message.parts[0];
        pinned.push(Message::of_kind(skill.kind.clone(), &skill.text));
        // Every call must have a result, so a short result stays where the instructions were.
        if message.role == Role::Tool {
            let mut result = message.clone();
            result.set_text("The instructions are above. Follow them.");
            rest.push(result);
        }
    }
    let count = pinned.len();
    ([pinned, rest].concat(), count)
}
