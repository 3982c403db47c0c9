//! Decides what happens to each message that arrives. Nothing here waits for a turn, so `/stop` is
//! handled at once, however busy the gateway is.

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

/// The largest text that one message may have, in units of 1024 bytes.
const MAX_KIB: usize = 32;
/// How many of one guest's messages may wait, counted over all their chats and threads.
const MAX_WAITING_IN_ALL: usize = 2000;

/// Receives every message, and either handles it at once or puts it in its conversation's queue.
pub struct Dispatcher {
    pub shared: Rc<Shared>,
    pub queues: Rc<Queues>,
    pub app: Rc<App>,
}

/// What the dispatcher has decided to do with a new item.
enum Triage {
    /// The item joins its conversation's queue.
    Enqueue,
    /// The item is finished at once, with this reply. An empty reply is not sent.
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

    /// Handles a message that has just arrived. The platform is told that we have the message only
    /// after this returns `Ok`, so the message must be stored by then.
    pub fn receive(&self, message: Incoming) -> Result<()> {
        if !self.is_for_us(&message) || !self.admits(&message) {
            return Ok(());
        }
        // One transaction stores the message together with any immediate reply to it.
        let unfinished = self.shared.store.db.transaction(|| self.take_in(message))?;
        if let Some(item) = unfinished {
            self.pass_on(item)?;
        }
        Ok(())
    }

    /// Stores a message, and replies at once if it is not to join a queue. Returns the item if it
    /// still has to be answered.
    fn take_in(&self, message: Incoming) -> Result<Option<InboxItem>> {
        let Some(item) = self.shared.store.accept(message, None)? else {
            // The platform has delivered this message before.
            return Ok(None);
        };
        let Triage::Reply(reply) = self.triage(&item)? else {
            return Ok(Some(item));
        };
        self.shared.channels.say(&item.message.chat, &reply)?;
        self.shared.store.finish(&item)?;
        Ok(None)
    }

    /// Puts a stored item in its conversation's queue, and starts that queue if it does not exist.
    pub fn pass_on(&self, item: InboxItem) -> Result<()> {
        // The sender may have been removed from the `allow` list since the item was stored, or
        // since its job was made.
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

    /// Makes a queue, and starts a task that runs its worker. The queue is removed when the worker
    /// returns.
    fn start_queue(&self, first: &InboxItem) -> Rc<Queue> {
        let queue = Rc::new(Queue::new(first, self.shared.clone()));
        let its_queue = queue.clone();
        let queues = self.queues.clone();
        let app = self.app.clone();
        // `spawn_local` is like Python's `asyncio.create_task`.
        tokio::task::spawn_local(async move {
            worker::run(&its_queue, &queues, &app).await;
            queues.borrow_mut().remove(&its_queue.name);
        });
        queue
    }

    /// Whether a message is meant for the agent. In a group, it must be addressed to the agent, or
    /// answer an open question, or be a `/stop` while the chat has work to stop.
    fn is_for_us(&self, message: &Incoming) -> bool {
        let text = message.text.as_deref().unwrap_or_default();
        message.is_addressed
            || CodedAnswer::parse(text).is_some_and(|it| self.asker(&it, &message.chat).is_some())
            || is_stop(text) && !self.busy_queues(&message.chat).is_empty()
    }

    /// Whether the sender is on the `allow` list. A stranger is logged but gets no reply, because
    /// even a refusal would tell them that the bot is running.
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

    /// Decides whether an item joins its queue. `/stop` and answers to questions are handled here,
    /// because they must not wait behind the turn that they are about. An item that has no text or
    /// is over a limit is refused here.
    fn triage(&self, item: &InboxItem) -> Result<Triage> {
        let Incoming {
            chat, sender, text, ..
        } = &item.message;
        let Some(text) = text else {
            return Ok(Triage::Reply(
                "I can read only text, documents and pictures.".into(),
            ));
        };
        let reply = if text.len() > MAX_KIB * 1024 {
            format!("That is over the limit of {MAX_KIB} KiB. Send less at once.")
        } else if text.is_empty() && item.message.quoted.is_empty() && item.message.files.is_empty()
        {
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
        } else if self.revises_a_plan(item, text) {
            String::new()
        } else if self.has_too_many_waiting(&item.message) {
            format!("{MAX_WAITING_IN_ALL} of your messages are waiting, which is the limit.")
        } else {
            let queues = self.queues.borrow();
            // A conversation that has no queue yet always has room.
            return Ok(queues
                .get(&item.conversation())
                .map_or(Triage::Enqueue, |it| find_room(it)));
        };
        Ok(Triage::Reply(reply))
    }

    /// If the item's conversation is asking about a plan, gives it `text` as what should change.
    fn revises_a_plan(&self, item: &InboxItem, text: &str) -> bool {
        let is_only_words = !item.is_command() && item.message.files.is_empty() && !text.is_empty();
        let queue = self.queues.borrow().get(&item.conversation()).cloned();
        is_only_words && queue.is_some_and(|queue| queue.take_as_reason(text, &item.message.sender))
    }

    /// Stops the chat's turn and any of its jobs that are running, and drops the items that wait.
    /// Returns the reply for the sender, which may be empty.
    fn stop(&self, chat: &Chat) -> Result<String> {
        let queues = self.busy_queues(chat);
        let mut dropped = 0;
        for queue in &queues {
            dropped += queue.stop()?;
        }
        Ok(match dropped {
            _ if queues.is_empty() => self.stop_background_commands(chat),
            // The turn itself tells the chat that it was stopped.
            0 => String::new(),
            _ => format!(
                "Dropped {} that had not started.",
                count(dropped, "message")
            ),
        })
    }

    /// With no turn to stop, `/stop` ends the chat's background commands.
    fn stop_background_commands(&self, chat: &Chat) -> String {
        let queues = self.queues.borrow();
        let queue = queues.values().find(|queue| queue.chat == *chat);
        let commands = queue.map(|queue| queue.background.borrow().clone());
        commands.unwrap_or_default().stop_all()
    }

    /// Whether the sender is a guest who has reached `MAX_WAITING_IN_ALL`.
    fn has_too_many_waiting(&self, message: &Incoming) -> bool {
        let queues = self.queues.borrow();
        // Each queue holds at most `MAX_WAITING` items. With few queues the total can't reach the
        // limit, so there is no need to count.
        if queues.len() * MAX_WAITING < MAX_WAITING_IN_ALL {
            return false;
        }
        let waiting: usize = queues
            .values()
            .map(|queue| queue.waiting_from(&message.sender))
            .sum();
        waiting >= MAX_WAITING_IN_ALL && !self.shared.settings.is_from_owner(message)
    }

    /// The queues of `chat` and of its jobs that have an item waiting or being answered.
    fn busy_queues(&self, chat: &Chat) -> Vec<Rc<Queue>> {
        let queues = self.queues.borrow();
        queues
            .values()
            .filter(|queue| queue.chat == *chat && queue.is_busy())
            .cloned()
            .collect()
    }

    /// Finds the queue whose open question has the code in `answer`. The question may have been
    /// asked in another thread of the same chat.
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

/// Whether `text` is the command `/stop`, with or without more words after it.
fn is_stop(text: &str) -> bool {
    matches!(parse_command(text), Some(("/stop", _)))
}

/// Lets an item join `queue`, unless the queue is full.
fn find_room(queue: &Queue) -> Triage {
    if queue.waiting() < MAX_WAITING {
        queue.has_refused.set(false);
        queue.remind_of_question();
        return Triage::Enqueue;
    }
    if queue.has_refused.get() {
        // The chat has been told already. Otherwise every further message would get a refusal.
        return Triage::Reply(String::new());
    }
    queue.has_refused.set(true);
    Triage::Reply(format!(
        "{MAX_WAITING} messages are waiting, which is the limit. I have dropped this one, and will \
         drop any more until I catch up."
    ))
}
