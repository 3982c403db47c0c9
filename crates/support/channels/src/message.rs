//! What comes in and goes out, in no platform's own terms.

use crate::{Attachment, Quotation};
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Serialize};
use std::fmt;

pub(crate) const BROWSER: &str = "browser";
/// Whoever has the browser chat's link.
pub(crate) const BROWSER_USER: &str = "owner";

/// A place where messages are exchanged. This is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub struct Chat {
    /// As `channels.toml` names it, or `browser`.
    pub platform: String,
    pub id: String,
    pub thread: Option<String>,
    /// The one person in a direct chat. A room that gains a second becomes another `Chat`, so the
    /// newcomer inherits nothing.
    pub person: Option<String>,
}

impl Chat {
    /// A conversation on the browser's page.
    pub fn in_browser(id: &str) -> Self {
        let person = Some(BROWSER_USER.into());
        Self {
            platform: BROWSER.into(),
            id: id.into(),
            thread: None,
            person,
        }
    }

    pub fn is_in_browser(&self) -> bool {
        self.platform == BROWSER
    }

    /// A name that is safe on any system, and is no other chat's. Its threads share it.
    pub fn folder_name(&self) -> String {
        let whole = Self {
            thread: None,
            ..self.clone()
        }
        .to_string();
        let readable = whole.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        // The readable part alone would not do: ids differ in case, and in signs that we replace.
        let hash = digest(&SHA256, whole.as_bytes());
        let hash: String = hash.as_ref()[..8]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        format!("{readable:.40}-{hash}")
    }
}

/// For example `telegram:100`. Chats that differ are written differently, so this serves as a key.
impl fmt::Display for Chat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.platform, self.id)?;
        if let Some(thread) = &self.thread {
            write!(f, "/{thread}")?;
        }
        match &self.person {
            Some(person) if *person != self.id && self.platform != BROWSER => {
                write!(f, " with {person}")
            }
            _ => Ok(()),
        }
    }
}

/// A new message from a person: never a bot's, and never an edit. It is stored as JSON too.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Incoming {
    /// The same if the platform delivers it again, and unique within its chat.
    pub id: String,
    pub chat: Chat,
    /// The person's id on the platform, as an `allow` list has it.
    pub sender: String,
    /// What they call themselves, which proves nothing.
    pub name: String,
    /// The sender's own words, without the mention of the bot. `None` for what we can't take, such as a voice message.
    pub text: Option<String>,
    /// What they have forwarded, quoted or replied to. It is never a command or an answer.
    #[serde(default)]
    pub quoted: Vec<Quotation>,
    /// Its own, or those of the message that it replies to.
    #[serde(default)]
    pub files: Vec<Attachment>,
    /// Whether it is in a direct chat, mentions the bot, or replies to it.
    pub is_addressed: bool,
}

impl Incoming {
    /// A message that no platform has delivered, as if `sender` had sent it in `chat`.
    pub fn made(id: String, chat: Chat, sender: &str, text: &str) -> Self {
        let name = sender.to_owned();
        let sender = sender.to_owned();
        Self {
            id,
            chat,
            sender,
            name,
            text: Some(text.into()),
            quoted: Vec::new(),
            files: Vec::new(),
            is_addressed: true,
        }
    }
}

/// It is answered by a message that has one of the `choices`, and then the `code`.
#[derive(Clone, Copy, Debug)]
pub struct Question<'a> {
    pub text: &'a str,
    /// What the question is about, such as a diff. It may be empty.
    pub preview: &'a str,
    pub code: &'a str,
    /// Words such as `yes`. A reason may follow `no` and its code.
    pub choices: &'a [&'static str],
    /// How long it stays open.
    pub minutes: u64,
}

/// For a platform on which the answer is typed.
impl fmt::Display for Question<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.preview.is_empty() {
            write!(f, "{}\n\n", self.preview.trim_end())?;
        }
        // The question comes last, where a phone shows it however long the preview is.
        writeln!(f, "{} Answer with one of:", self.text)?;
        for choice in self.choices {
            let reason = if *choice == "no" { " [reason]" } else { "" };
            writeln!(f, "{choice} {}{reason}", self.code)?;
        }
        write!(f, "No answer in {} minutes means no.", self.minutes)
    }
}

/// One line of a plan's checklist.
#[derive(Clone, Debug, Serialize)]
pub struct PlanStep {
    pub title: String,
    /// `pending`, `running`, `done`, `failed` or `skipped`.
    pub status: &'static str,
}

/// Signs of work under way. The browser shows them all, and other platforms at most "typing".
#[derive(Clone, Copy, Debug)]
pub enum Activity<'a> {
    /// Work is waiting for its turn. No platform shows "typing" for it.
    Waiting,
    /// Work has begun or goes on, and any `Piece`s so far are void.
    Working,
    /// More of a reply that is being written. Saying the whole reply replaces the pieces.
    Piece(&'a str),
    /// Something said on the way, such as "Let me look". It replaces the pieces too.
    Aside(&'a str),
    /// A remark on the work, such as that a request is being retried. It voids the pieces.
    Note(&'a str),
    /// The reply that was being written will not be finished. Its pieces are kept as they are.
    CutOff,
    /// A step begins, described in a line. `id` tells it from the others that are under way.
    Step { id: &'a str, text: &'a str },
    /// What that step changes, when it goes ahead with no question.
    Preview(&'a str),
    /// How the step with this `id` ended.
    StepEnded {
        id: &'a str,
        is_ok: bool,
        detail: &'a str,
    },
    /// The steps of the plan that is being carried out.
    Plan(&'a [PlanStep]),
    /// The name of a subagent, and what it is doing now.
    Subagent(&'a str, &'a str),
    /// The subagent with this name has ended.
    SubagentEnded(&'a str),
    /// The question with this code is no longer open. `outcome` is the choice, or `no answer`.
    Settled { code: &'a str, outcome: &'a str },
    /// The work has ended.
    Idle,
}
