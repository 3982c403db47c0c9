//! A skill's instructions arrive as a message at the end, so all that came before stays cached.
//!
//! A skill is active while that message is in view. There is no other record, so there is nothing
//! to restore on resume, and nothing that can disagree with what the model sees.

use super::Skills;
use super::file::Skill;
use crate::memory::compaction;
use crate::memory::sessions::{ATTACHED, Session};
use crate::registry::{Action, Registry, Risk, Tool};
use anyhow::{Result, ensure};
use common::host::{Page, Workspace};
use common::llm::{Message, Request, Role, estimate_tokens};
use schemars::JsonSchema;
use serde::Deserialize;
use std::rc::Rc;

const TOOL: &str = "activate_skill";
const INSTRUCTIONS: &str = "<skill name=\"";
const BUNDLED_FILE: &str = "<skill-file of=\"";
/// Of the window, skills must leave at least this much for the work itself.
const WORKING_TOKENS: usize = 600;

#[derive(Clone)]
pub struct Activator {
    pub skills: Rc<Skills>,
    session: Session,
    workspace: Workspace,
    /// The tokens that the system prompt and the active skills may take together.
    room: usize,
}

impl Activator {
    /// Call it after the other tools are registered: they count against the window.
    pub fn register(
        registry: &mut Registry,
        skills: Skills,
        session: &Session,
        workspace: &Workspace,
        window: usize,
    ) -> Self {
        let tools = Request { messages: &[], tools: &registry.specs() }.estimate_tokens();
        let room = compaction::limit(window).saturating_sub(tools + WORKING_TOKENS);
        let (session, workspace) = (session.clone(), workspace.clone());
        let activator = Self { skills: skills.into(), session, workspace, room };
        if !activator.skills.all.is_empty() {
            let mut tool = Tool::new(TOOL, Risk::Read, &activator, activate_skill);
            // Skills that only the user may load need the tool too, for their files.
            if activator.skills.listed.len() == activator.skills.all.len() {
                let names = activator.skills.listed.clone();
                tool.spec.parameters["properties"]["name"]["enum"] = names.into();
            }
            registry.add(tool);
        }
        activator
    }

    pub fn active(&self) -> Vec<String> {
        marked(&self.session.view(), INSTRUCTIONS).map(|(_, name)| name.to_owned()).collect()
    }

    pub fn is_active(&self, name: &str) -> bool {
        self.active().iter().any(|active| active == name)
    }

    /// The message that activates `skill`. Half of the instructions would be worse than none, so a
    /// skill that doesn't fit is refused.
    pub fn message(&self, skill: &Skill, arguments: &str) -> Result<String> {
        let (name, folder) = (&skill.name, skill.folder.root());
        let mut text = format!("{INSTRUCTIONS}{name}\">\n{}\n", skill.instructions(arguments)?);
        let mut files = skill.folder.files(40);
        files.retain(|file| !file.eq_ignore_ascii_case("SKILL.md"));
        if !files.is_empty() {
            let folder = folder.strip_prefix(self.workspace.root()).unwrap_or(folder).display();
            text += &format!("\nFiles in {folder}, to read with {TOOL}: {}\n", files.join(", "));
        }
        let (view, pinned) = pin(&self.session.view());
        let taken: usize = view[..pinned].iter().map(Message::estimate_tokens).sum();
        let (needed, free) = (estimate_tokens(&text), self.room.saturating_sub(taken));
        ensure!(
            needed <= free,
            "the skill {name} is too large for the window: it needs {needed} tokens and {free} are \
             free. The user can raise --context-window, or /unskill another"
        );
        Ok(text + "</skill>")
    }

    /// Telling the model to ignore a text that it can still see doesn't work, so the text goes.
    pub fn end(&self, name: &str) -> Result<()> {
        ensure!(self.is_active(name), "the skill `{name}` is not active; /skills shows which are");
        let old = self.session.view();
        let mut view = old.to_vec();
        let held = marked(&old, INSTRUCTIONS).chain(marked(&old, BUNDLED_FILE));
        for (at, _) in held.filter(|(_, it)| *it == name) {
            view[at].content = ended(name);
        }
        self.session.replace_view(view)
    }
}

/// Load a skill's instructions. Use it first when a listed skill fits the request.
#[derive(Deserialize, JsonSchema)]
struct ActivateSkill {
    name: String,
    /// Only for a file that the instructions name
    file: Option<String>,
    /// Only when a result asks for it
    offset: Option<usize>,
    /// The same
    column: Option<usize>,
}

fn activate_skill(activator: Activator, args: ActivateSkill) -> Result<Action> {
    Ok(Action::new(async move {
        let (name, skills) = (&args.name, &activator.skills);
        let active = activator.is_active(name);
        let allowed = active || skills.get(name).is_ok_and(|skill| skill.for_model);
        ensure!(allowed, "you have no skill `{name}`. Yours: {}.", skills.listed.join(", "));
        let was_ended = activator.session.view().iter().any(|it| it.content == ended(name));
        ensure!(active || !was_ended, "the user has ended {name}. Only they can load it again.");
        // Before it has seen the instructions, a model can only guess at a file. It gets those instead.
        let folder = &skills.get(name)?.folder;
        let is_guess = |file: &str| !active && folder.resolve(file).is_ok_and(|it| !it.exists());
        match args.file.filter(|file| !["", "SKILL.md"].contains(&&**file) && !is_guess(file)) {
            Some(file) => {
                let page = Page { offset: args.offset, limit: None, column: args.column };
                let text = folder.read_file(&file, page).await?;
                Ok(format!("{BUNDLED_FILE}{name}\">\n{text}\n</skill-file>"))
            }
            None if active => {
                Ok(format!("Done: {name} is already active. Now do what the user asked."))
            }
            None => activator.message(skills.get(name)?, ""),
        }
    }))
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
        match view[at].role {
            Role::Tool => rest[at].content = "The instructions are above. Follow them.".into(),
            _ => _ = rest.remove(at),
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
