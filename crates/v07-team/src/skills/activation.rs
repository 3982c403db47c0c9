//! A skill's instructions arrive as a message at the end, so all that came before stays cached.
//!
//! A skill is active while a part of that kind is in view. There is no other record, so there is
//! nothing to restore on resume, and nothing that can disagree with what the model sees.

use super::file::Skill;
use crate::context_window;
use crate::store::session::Session;
use anyhow::{Result, ensure};
use common::{Kind, Message, Part, Request, Role, ToolSpec};
use text::estimate_tokens;
use workspace_files::Workspace;

pub const TOOL: &str = "activate_skill";
/// Of the window, skills must leave at least this much for the work itself.
const WORKING_TOKENS: usize = 600;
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

/// The skill whose instructions `message` holds. This goes by the kind of its part, so a file or a
/// page that merely looks like a skill doesn't count.
fn skill_in(message: &Message) -> Option<&str> {
    match &message.parts.first()?.kind {
        Kind::Skill { name } => Some(name),
        _ => None,
    }
}

/// The tokens that these tools and the work leave for the system prompt and the active skills.
pub fn room(tools: &[ToolSpec], window: usize) -> usize {
    let tools = Request {
        messages: &[],
        tools,
    }
    .estimate_tokens();
    context_window::limit(window).saturating_sub(tools + WORKING_TOKENS)
}

/// The text that activates `skill`. Half of the instructions would be worse than none, so a skill
/// that doesn't fit in the [`room`] is refused.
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
        let folder = folder
            .strip_prefix(workspace.root())
            .unwrap_or(folder)
            .display();
        text += &format!(
            "\nFiles in {folder}, to read with {TOOL}: {}\n",
            files.join(", ")
        );
    }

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

/// Telling the model to ignore a text that it can still see doesn't work, so the text goes.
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

pub fn was_ended(name: &str, view: &[Message]) -> bool {
    let ended = Kind::SkillEnded { name: name.into() };
    view.iter().any(|message| message.has(&ended))
}

/// For compaction: the view with its skills moved up behind the system prompt, and how many
/// messages at its start must therefore stay whole.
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
        // A call must keep its result, so something has to stay in that place.
        if message.role == Role::Tool {
            let mut result = message.clone();
            result.set_text("The instructions are above. Follow them.");
            rest.push(result);
        }
    }
    let count = pinned.len();
    ([pinned, rest].concat(), count)
}
