//! What is going on in each chat. It is only in memory, so after a restart nothing is at work and
//! every question is closed, which is the truth.

use super::entry::{Entry, MAX_TEXT_BYTES, shown};
use crate::{Activity, PlanStep, Question};
use serde_json::{Map, Value, json};
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use text::one_line;
use text::redaction::Redactor;

/// It holds no chat that is idle.
#[derive(Default)]
pub struct Live {
    chats: RefCell<HashMap<String, Going>>,
}

#[derive(Default)]
struct Going {
    is_working: bool,
    /// Whether the work is still waiting for its turn.
    is_waiting: bool,
    plan: Vec<PlanStep>,
    reply: Unfinished,
    /// What each subagent is doing, by its name, the oldest first.
    subagents: Map<String, Value>,
    /// The choices of each open question, by its code.
    questions: BTreeMap<String, Vec<&'static str>>,
}

#[derive(Default)]
struct Unfinished {
    text: String,
    redactor: Redactor,
}

impl Live {
    pub fn note_activity(&self, chat: &str, activity: Activity) {
        let mut chats = self.chats.borrow_mut();
        let going = chats.entry(chat.into()).or_default();
        match activity {
            Activity::Waiting | Activity::Working | Activity::Idle => {
                going.is_working = !matches!(activity, Activity::Idle);
                going.is_waiting = matches!(activity, Activity::Waiting);
                going.reply = Unfinished::default();
            }
            Activity::Piece(piece) => {
                going.is_working = true;
                going.reply.push(piece);
            }
            Activity::Aside(_) | Activity::Note(_) | Activity::CutOff => {
                going.reply = Unfinished::default()
            }
            Activity::Plan(steps) => {
                let hide_keys = |step: &PlanStep| PlanStep {
                    title: shown(&step.title),
                    ..*step
                };
                going.plan = steps.iter().map(hide_keys).collect();
            }
            Activity::Subagent(name, doing) => {
                going
                    .subagents
                    .insert(name.into(), one_line(doing, 200).into());
            }
            Activity::SubagentEnded(name) => _ = going.subagents.shift_remove(name),
            Activity::Settled { code, .. } => _ = going.questions.remove(code),
            Activity::Step { .. } | Activity::Preview(_) | Activity::StepEnded { .. } => {}
        }
        if !going.is_working && going.questions.is_empty() {
            chats.remove(chat);
        }
    }

    /// `text` replaces the pieces only if it is what they were pieces of. Something else, such as
    /// a job's report, may be said while a reply is being written.
    pub fn note_reply(&self, chat: &str, text: &str) {
        if let Some(going) = self.chats.borrow_mut().get_mut(chat)
            && !going.reply.text.trim().is_empty()
            && text.contains(going.reply.text.trim())
        {
            going.reply = Unfinished::default();
        }
    }

    /// All that has come of the reply that is being written.
    pub fn take_reply(&self, chat: &str) -> String {
        let mut chats = self.chats.borrow_mut();
        let Some(going) = chats.get_mut(chat) else {
            return String::new();
        };
        let mut reply = std::mem::take(&mut going.reply);
        reply.text + &reply.redactor.finish()
    }

    pub fn note_question(&self, chat: &str, question: Question) {
        let mut chats = self.chats.borrow_mut();
        let going = chats.entry(chat.into()).or_default();
        going
            .questions
            .insert(question.code.into(), question.choices.into());
    }

    /// `None` unless `text` is a choice and the code of an open question, as the buttons send them.
    pub fn as_answer(&self, chat: &str, text: &str) -> Option<Entry> {
        let (choice, rest) = text.split_once(' ')?;
        let (code, reason) = rest.split_once(' ').unwrap_or((rest, ""));
        let is_offered = self
            .chats
            .borrow()
            .get(chat)?
            .questions
            .get(code)?
            .contains(&choice);
        let is_answer = is_offered && (choice == "no" || reason.is_empty());
        is_answer.then(|| Entry::Answer {
            code: code.into(),
            reason: shown(reason.trim()),
        })
    }

    pub fn status(&self, chat: &str) -> &'static str {
        match self.chats.borrow().get(chat) {
            None => "idle",
            Some(going) if !going.questions.is_empty() => "asking",
            Some(going) if going.is_waiting => "waiting",
            Some(_) => "working",
        }
    }

    pub fn to_json(&self, chat: &str) -> Value {
        let chats = self.chats.borrow();
        let idle = Going::default();
        let going = chats.get(chat).unwrap_or(&idle);
        let codes: Vec<&String> = going.questions.keys().collect();
        json!({
            "is_working": going.is_working,
            "is_waiting": going.is_waiting,
            "plan": going.plan,
            "reply": going.reply.text,
            "strands": Vec::from_iter(&going.subagents),
            "questions": codes,
        })
    }
}

impl Unfinished {
    fn push(&mut self, piece: &str) {
        if self.text.len() < MAX_TEXT_BYTES {
            self.text += &self.redactor.push(piece);
        }
    }
}
