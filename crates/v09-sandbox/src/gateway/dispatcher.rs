//! Decides what becomes of each message that arrives. Nothing here waits for a turn, so `/stop` is
//! heard however busy we are.

use super::coded_answer::CodedAnswer;
use super::queue::{MAX_WAITING, Queue, Queues};
use super::shared::{Shared, log};
use super::worker;
use crate::app::App;
use crate::store::inbox::InboxItem;
use anyhow::Result;
use channels::{Chat, Incoming};
use repl::parse_command;
use std::rc::Rc;
use text::{count, one_line};

const MAX_KIB: usize = 32;
/// Of one guest's messages, over all their chats and threads.
const MAX_WAITING_IN_ALL: usize = 2000;

pub struct Dispatcher {
    pub shared: Rc<Shared>,
    pub queues: Rc<Queues>,
    pub app: Rc<App>,
}

/// What becomes of a new item.
enum Triage {
    Enqueue,
    /// It is finished with this reply. An empty one is not sent.
    Reply(String),
}

impl Dispatcher {
    pub fn new(shared: Shared, app: Rc<App>) -> Self {
        let shared = Rc::new(shared);

        Self {
            shared,
            queues: Rc::default(),
            app,
        }
    }

    /// The platform is told that we have the message when this returns `Ok`, and not before.
    pub fn receive(&self, message: Incoming) -> Result<()> {
        if !self.is_for_us(&message) || !self.admits(&message) {
            return Ok(());
        }
        let unfinished = self.shared.store.db.transaction(|| self.take_in(message))?;
        if let Some(item) = unfinished {
            self.pass_on(item)?;
        }
        Ok(())
    }

    /// Stores a message. Returns its item, unless there is nothing left to do for it.
    fn take_in(&self, message: Incoming) -> Result<Option<InboxItem>> {
        let Some(item) = self.shared.store.accept(message, None)? else {
            return Ok(None); // we have had it before
        };
        let Triage::Reply(reply) = self.triage(&item)? else {
            return Ok(Some(item));
        };
        self.shared.channels.say(&item.message.chat, &reply)?;
        self.shared.store.finish(&item)?;
        Ok(None)
    }

    /// Puts a stored item in its queue, and starts a worker if there is none.
    pub fn pass_on(&self, item: InboxItem) -> Result<()> {
        // The list may have changed since the item was stored, or its job was made.
        if !self.admits(&item.message) {
            return self.shared.store.finish(&item);
        }
        let mut queues = self.queues.borrow_mut();
        let queue = queues
            .entry(item.conversation())
            .or_insert_with(|| self.start_queue(&item));
        queue.push(item);
        Ok(())
    }

    /// Makes a queue, and a task that works through it. The queue is removed when that task ends.
    fn start_queue(&self, first: &InboxItem) -> Rc<Queue> {
        let queue = Rc::new(Queue::new(first, self.shared.clone()));
        let its_queue = queue.clone();
        let queues = self.queues.clone();
        let app = self.app.clone();
        // This is like Python's `asyncio.create_task`.
        tokio::task::spawn_local(async move {
            worker::run(&its_queue, &queues, &app).await;
            queues.borrow_mut().remove(&its_queue.name);
        });
        queue
    }

    /// In a group, only what is addressed to us, or can be meant for nobody else.
    fn is_for_us(&self, message: &Incoming) -> bool {
        let text = message.text.as_deref().unwrap_or_default();
        message.is_addressed
            || CodedAnswer::parse(text).is_some_and(|it| self.asker(&it, &message.chat).is_some())
            || is_stop(text) && !self.busy_queues(&message.chat).is_empty()
    }

    /// A stranger gets no reply: even a refusal would tell them that the bot is running.
    fn admits(&self, message: &Incoming) -> bool {
        let is_listed = self.shared.settings.allows(message);
        if !is_listed {
            let id = one_line(&message.sender, 300);
            let name = one_line(&message.name, 40);
            let cure = format!("add \"{id}\" to `allow` under [{}]", message.chat.platform);
            log(&format!(
                "ignored a stranger called {name:?}. To admit them, {cure}"
            ));
        }
        is_listed
    }

    /// Some items go ahead of the queue, and some may not join it.
    fn triage(&self, item: &InboxItem) -> Result<Triage> {
        let Incoming {
            chat, sender, text, ..
        } = &item.message;
        let Some(text) = text else {
            return Ok(Triage::Reply("I can read text only.".into()));
        };
        let reply = if text.len() > MAX_KIB * 1024 {
            format!("That is over the limit of {MAX_KIB} KiB. Send less at once.")
        } else if text.is_empty() && item.message.quoted.is_empty() {
            "Tell me what to do. /help lists the commands.".into()
        } else if parse_command(text) == Some(("/stop", "")) {
            self.stop(chat)?
        } else if is_stop(text) {
            // Other commands refuse extra words, but `/stop` must still stop the work.
            let remark = "/stop takes no arguments, so the rest of that message was not used.";
            format!("{} {remark}", self.stop(chat)?)
                .trim_start()
                .to_owned()
        } else if let Some(answer) = CodedAnswer::parse(text) {
            match self.asker(&answer, chat) {
                Some(queue) => queue.take_answer(answer, sender),
                None => "No question is open with that code.".into(),
            }
        } else if self.has_too_many_waiting(&item.message) {
            format!("{MAX_WAITING_IN_ALL} of your messages are waiting, which is the limit.")
        } else {
            let queues = self.queues.borrow();
            return Ok(queues
                .get(&item.conversation())
                .map_or(Triage::Enqueue, |it| find_room(it)));
        };
        Ok(Triage::Reply(reply))
    }

    /// Stops the chat's turn, and any of its jobs that are running.
    fn stop(&self, chat: &Chat) -> Result<String> {
        let queues = self.busy_queues(chat);
        let mut dropped = 0;
        for queue in &queues {
            dropped += queue.stop()?;
        }
        Ok(match dropped {
            _ if queues.is_empty() => "Nothing is running.".into(),
            0 => String::new(), // the turn says so itself as it ends
            _ => format!(
                "Dropped {} that had not started.",
                count(dropped, "message")
            ),
        })
    }

    fn has_too_many_waiting(&self, message: &Incoming) -> bool {
        let queues = self.queues.borrow();
        // With few queues, their own limits keep the sum low, and there is no need to count.
        if queues.len() * MAX_WAITING < MAX_WAITING_IN_ALL {
            return false;
        }
        let waiting: usize = queues
            .values()
            .map(|queue| queue.waiting_from(&message.sender))
            .sum();
        waiting >= MAX_WAITING_IN_ALL && !self.shared.settings.is_from_owner(message)
    }

    fn busy_queues(&self, chat: &Chat) -> Vec<Rc<Queue>> {
        let queues = self.queues.borrow();
        queues
            .values()
            .filter(|queue| queue.chat == *chat && queue.is_busy())
            .cloned()
            .collect()
    }

    /// The queue whose question this answers. It may have been asked in another thread of the chat.
    fn asker(&self, answer: &CodedAnswer, chat: &Chat) -> Option<Rc<Queue>> {
        let is_here =
            |queue: &Queue| queue.chat.platform == chat.platform && queue.chat.id == chat.id;
        let queues = self.queues.borrow();
        queues
            .values()
            .find(|queue| is_here(queue) && queue.has_asked(&answer.code))
            .cloned()
    }
}

fn is_stop(text: &str) -> bool {
    matches!(parse_command(text), Some(("/stop", _)))
}

/// Lets an item join `queue`, unless that is full.
fn find_room(queue: &Queue) -> Triage {
    if queue.waiting() < MAX_WAITING {
        queue.has_refused.set(false);
        queue.remind_of_question();
        return Triage::Enqueue;
    }
    if queue.has_refused.get() {
        return Triage::Reply(String::new()); // or a flood would become a flood of refusals
    }
    queue.has_refused.set(true);
    Triage::Reply(format!(
        "{MAX_WAITING} messages are waiting, which is the limit. I have dropped this one, and will \
         drop any more until I catch up."
    ))
}
