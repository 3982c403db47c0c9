//! Every message comes through here. Nothing here waits, so `/stop` is heard however busy we are.

use super::coded_answer::CodedAnswer;
use super::lane::{Lane, Lanes, MAX_WAITING};
use super::open::Opener;
use super::shared::{Shared, log};
use super::worker;
use crate::store::inbox::Letter;
use anyhow::Result;
use channels::{Chat, Incoming};
use repl::parse_command;
use std::rc::Rc;
use text::{count, one_line};

const MAX_KIB: usize = 32;
/// Of one guest's messages, over all their chats and threads.
const MAX_WAITING_IN_ALL: usize = 2000;

pub struct Door {
    pub shared: Rc<Shared>,
    pub lanes: Rc<Lanes>,
    pub opener: Rc<Opener>,
}

/// What becomes of a new letter.
enum Triage {
    Queue,
    /// It is finished with this reply. An empty one is not sent.
    Reply(String),
}

impl Door {
    pub fn new(shared: Shared, opener: Opener) -> Self {
        let (shared, opener) = (Rc::new(shared), Rc::new(opener));
        Self { shared, lanes: Rc::default(), opener }
    }

    /// The platform is told that we have the message when this returns `Ok`, and not before.
    pub fn receive(&self, message: Incoming) -> Result<()> {
        if !self.is_for_us(&message) || !self.admits(&message) {
            return Ok(());
        }
        let unfinished = self.shared.store.db.transaction(|| self.take_in(message))?;
        if let Some(letter) = unfinished {
            self.pass_on(letter)?;
        }
        Ok(())
    }

    /// Stores a message. Returns its letter, unless there is nothing left to do for it.
    fn take_in(&self, message: Incoming) -> Result<Option<Letter>> {
        let Some(letter) = self.shared.store.accept(message, None)? else {
            return Ok(None); // we have had it before
        };
        let Triage::Reply(reply) = self.triage(&letter)? else { return Ok(Some(letter)) };
        self.shared.channels.say(&letter.message.chat, &reply)?;
        self.shared.store.finish(&letter)?;
        Ok(None)
    }

    /// Puts a stored letter in its lane, and starts a worker if there is none.
    pub fn pass_on(&self, letter: Letter) -> Result<()> {
        // The list may have changed since the letter was stored, or its job was made.
        if !self.admits(&letter.message) {
            return self.shared.store.finish(&letter);
        }
        let mut lanes = self.lanes.borrow_mut();
        let lane = lanes.entry(letter.conversation()).or_insert_with(|| self.start_lane(&letter));
        lane.push(letter);
        Ok(())
    }

    fn start_lane(&self, first: &Letter) -> Rc<Lane> {
        let lane = Rc::new(Lane::new(first, self.shared.clone()));
        let (its_lane, lanes, opener) = (lane.clone(), self.lanes.clone(), self.opener.clone());
        tokio::task::spawn_local(async move {
            worker::run(&its_lane, &lanes, &opener).await;
            lanes.borrow_mut().remove(&its_lane.name);
        });
        lane
    }

    /// In a group, only what is addressed to us, or can be meant for nobody else.
    fn is_for_us(&self, message: &Incoming) -> bool {
        let text = message.text.as_deref().unwrap_or_default();
        message.is_addressed
            || CodedAnswer::parse(text).is_some_and(|it| self.asker(&it, &message.chat).is_some())
            || is_stop(text) && !self.busy_lanes(&message.chat).is_empty()
    }

    /// A stranger gets no reply: even a refusal would tell them that someone is home.
    fn admits(&self, message: &Incoming) -> bool {
        let is_listed = self.shared.settings.allows(message);
        if !is_listed {
            let (id, name) = (one_line(&message.sender, 300), one_line(&message.name, 40));
            let cure = format!("add \"{id}\" to `allow` under [{}]", message.chat.platform);
            log(&format!("ignored a stranger called {name:?}. To admit them, {cure}"));
        }
        is_listed
    }

    /// Some letters go ahead of the queue, and some may not join it.
    fn triage(&self, letter: &Letter) -> Result<Triage> {
        let Incoming { chat, sender, text, .. } = &letter.message;
        let Some(text) = text else { return Ok(Triage::Reply("I can read text only.".into())) };
        let reply = if text.len() > MAX_KIB * 1024 {
            format!("That is over the limit of {MAX_KIB} KiB. Send less at once.")
        } else if text.is_empty() && letter.message.quoted.is_empty() {
            "Tell me what to do. /help lists the commands.".into()
        } else if parse_command(text) == Some(("/stop", "")) {
            self.stop(chat)?
        } else if is_stop(text) {
            // Any other command is refused for this, but work that the user wants ended must end.
            let remark = "/stop takes no arguments, so the rest of that message was not used.";
            format!("{} {remark}", self.stop(chat)?).trim_start().to_owned()
        } else if let Some(answer) = CodedAnswer::parse(text) {
            match self.asker(&answer, chat) {
                Some(lane) => lane.take_answer(answer, sender),
                None => "No question is open with that code.".into(),
            }
        } else if self.has_too_many_waiting(&letter.message) {
            format!("{MAX_WAITING_IN_ALL} of your messages are waiting, which is the limit.")
        } else {
            let lanes = self.lanes.borrow();
            return Ok(lanes.get(&letter.conversation()).map_or(Triage::Queue, |it| find_room(it)));
        };
        Ok(Triage::Reply(reply))
    }

    /// Stops the chat's turn, and any of its jobs that are running.
    fn stop(&self, chat: &Chat) -> Result<String> {
        let (lanes, mut dropped) = (self.busy_lanes(chat), 0);
        for lane in &lanes {
            dropped += lane.stop()?;
        }
        Ok(match dropped {
            _ if lanes.is_empty() => "Nothing is running.".into(),
            0 => String::new(), // the turn says so itself as it ends
            _ => format!("Dropped {} that had not started.", count(dropped, "message")),
        })
    }

    fn has_too_many_waiting(&self, message: &Incoming) -> bool {
        let lanes = self.lanes.borrow();
        // With few lanes, their own limits keep the sum low, and there is no need to count.
        if lanes.len() * MAX_WAITING < MAX_WAITING_IN_ALL {
            return false;
        }
        let waiting: usize = lanes.values().map(|lane| lane.waiting_from(&message.sender)).sum();
        waiting >= MAX_WAITING_IN_ALL && !self.shared.settings.is_from_owner(message)
    }

    fn busy_lanes(&self, chat: &Chat) -> Vec<Rc<Lane>> {
        let lanes = self.lanes.borrow();
        lanes.values().filter(|lane| lane.chat == *chat && lane.is_busy()).cloned().collect()
    }

    /// The lane whose question this answers. It may have been asked in another thread of the chat.
    fn asker(&self, answer: &CodedAnswer, chat: &Chat) -> Option<Rc<Lane>> {
        let is_here = |lane: &Lane| lane.chat.platform == chat.platform && lane.chat.id == chat.id;
        let lanes = self.lanes.borrow();
        lanes.values().find(|lane| is_here(lane) && lane.has_asked(&answer.code)).cloned()
    }
}

fn is_stop(text: &str) -> bool {
    matches!(parse_command(text), Some(("/stop", _)))
}

fn find_room(lane: &Lane) -> Triage {
    if lane.waiting() < MAX_WAITING {
        lane.has_refused.set(false);
        lane.remind_of_question();
        return Triage::Queue;
    }
    if lane.has_refused.get() {
        return Triage::Reply(String::new()); // or a flood would become a flood of refusals
    }
    lane.has_refused.set(true);
    Triage::Reply(format!(
        "{MAX_WAITING} messages are waiting, which is the limit. I have dropped this one, and will \
         drop any more until I catch up."
    ))
}
