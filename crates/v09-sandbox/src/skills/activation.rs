//! A skill's instructions arrive as a message at the end, so all that came before stays cached.
//!
//! A skill is active while that message is in view. There is no other record, so there is nothing
//! to restore on resume, and nothing that can disagree with what the model sees.

use super::file::Skill;
use crate::state::State;
use crate::store::session::Session;
use crate::window;
use anyhow::{Result, ensure};
use common::{ATTACHED, Message, Request, Role, ToolSpec};
use text::estimate_tokens;

pub const TOOL: &str = "activate_skill";
const INSTRUCTIONS: &str = "<skill name=\"";
pub const BUNDLED_FILE: &str = "<skill-file of=\"";
/// Of the window, skills must leave at least this much for the work itself.
const WORKING_TOKENS: usize = 600;

pub fn active(session: &Session) -> Vec<String> {
    marked(session.view(), INSTRUCTIONS).map(|(_, name)| name.to_owned()).collect()
}

pub fn is_active(name: &str, session: &Session) -> bool {
    active(session).iter().any(|active| active == name)
}

/// The tokens that these tools and the work leave for the system prompt and the active skills.
pub fn room(tools: &[ToolSpec], window: usize) -> usize {
    let tools = Request { messages: &[], tools }.estimate_tokens();
    window::limit(window).saturating_sub(tools + WORKING_TOKENS)
}

/// The message that activates `skill`. Half of the instructions would be worse than none, so a
/// skill that doesn't fit in the [`room`] is refused.
pub fn message(skill: &Skill, arguments: &str, room: usize, state: &State) -> Result<String> {
    let (name, folder) = (&skill.name, skill.folder.root());
    let mut text = format!("{INSTRUCTIONS}{name}\">\n{}\n", skill.instructions(arguments));
    let mut files = skill.folder.files(40);
    files.retain(|file| !file.eq_ignore_ascii_case("SKILL.md"));
    if !files.is_empty() {
        let folder = folder.strip_prefix(state.workspace.root()).unwrap_or(folder).display();
        text += &format!("\nFiles in {folder}, to read with {TOOL}: {}\n", files.join(", "));
    }
    let (view, pinned) = pin(state.history.view());
    let taken: usize = view[..pinned].iter().map(Message::estimate_tokens).sum();
    let (needed, free) = (estimate_tokens(&text), room.saturating_sub(taken));
    ensure!(
        needed <= free,
        "the skill {name} is too large for the window: it needs {needed} tokens and {free} are \
             free. The user can raise --context-window, or /unskill another"
    );
    Ok(text + "</skill>")
}

/// Telling the model to ignore a text that it can still see doesn't work, so the text goes.
pub fn end(name: &str, session: &mut Session) -> Result<()> {
    ensure!(is_active(name, session), "the skill `{name}` is not active; /skills shows which are");
    let mut view = session.view().to_vec();
    let held = marked(session.view(), INSTRUCTIONS).chain(marked(session.view(), BUNDLED_FILE));
    for (at, _) in held.filter(|(_, it)| *it == name) {
        view[at].content = ended(name);
    }
    session.replace_view(view)
}

pub fn was_ended(name: &str, session: &Session) -> bool {
    session.view().iter().any(|message| message.content == ended(name))
}

fn ended(name: &str) -> String {
    format!("[The user has ended the skill {name}. Do not follow it.]")
}

/// For compaction: the view with its skills moved up behind the system prompt, and how many
/// messages at its start must therefore stay whole.
pub fn pin(view: &[Message]) -> (Vec<Message>, usize) {
    let (mut pinned, mut rest) = (view[..1].to_vec(), view.to_vec());
    for (at, _) in marked(view, INSTRUCTIONS).rev() {
        let text = view[at].content.trim_start_matches(ATTACHED);
        pinned.insert(1, Message::user(format!("{ATTACHED}{text}")));
        if view[at].role == Role::Tool {
            rest[at].content = "The instructions are above. Follow them.".into();
        } else {
            rest.remove(at);
        }
    }
    ([&pinned, &rest[1..]].concat(), pinned.len())
}

/// The position and the skill's name of each message that we began with `mark`. A file or a page
/// that merely begins the same way doesn't count.
fn marked<'a>(
    view: &'a [Message],
    mark: &'a str,
) -> impl DoubleEndedIterator<Item = (usize, &'a str)> {
    view.iter().enumerate().filter_map(move |(at, message)| {
        let text = match message.role {
            Role::User => message.content.strip_prefix(ATTACHED)?,
            Role::Tool => &message.content,
            _ => return None,
        };
        let name = text.strip_prefix(mark)?.split('"').next()?;
        let asked = view[..at].iter().rposition(|it| it.role != Role::Tool)?;
        let is_ours =
            message.role == Role::User || view[asked].calls.get(at - asked - 1)?.name == TOOL;
        is_ours.then_some((at, name))
    })
}
