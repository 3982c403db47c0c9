//! One conversation's messages: those that wait, and those that the current turn is answering. The
//! dispatcher adds to one end, and the worker takes from the other.
//!
//! Both hold the queue through an `Rc`, which allows no `&mut`. So each field that changes is in a
//! `Cell` or a `RefCell`.

use super::coded_answer::CodedAnswer;
use super::shared::{Shared, log};
use super::slots::Permits;
use crate::commands::{MODEL_COMMANDS, QUICK_COMMANDS};
use crate::store::inbox::InboxItem;
use crate::store::jobs::Job;
use anyhow::Result;
use channels::{Activity, Chat};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;
use tasks::CancellationToken;
use tokio::sync::{Notify, oneshot};

pub const MAX_WAITING: usize = 20;

/// By name. A queue is here for as long as its worker runs.
pub type Queues = RefCell<HashMap<String, Rc<Queue>>>;

pub struct Queue {
    pub name: String,
    /// Where it reports.
    pub chat: Chat,
    /// A job's run has a queue to itself.
    pub job: Option<Job>,
    pub shared: Rc<Shared>,
    waiting: RefCell<VecDeque<InboxItem>>,
    /// Whether the last item to come found the queue full.
    pub has_refused: Cell<bool>,
    /// Wakes the worker when an item is added. A `Notify` is like Python's `asyncio.Event`.
    pub arrived: Notify,
    /// Tells an idle worker to end now.
    pub dismissed: Notify,
    /// The id of the session that its conversation has open.
    pub session: RefCell<String>,
    /// The item that began the turn, and any that have joined it.
    current: RefCell<Vec<InboxItem>>,
    /// Whether one has joined since the model last said anything.
    pub owes_reply: Cell<bool>,
    /// `/stop` cancels this. Each turn gets a new one.
    pub cancellation: RefCell<CancellationToken>,
    /// The running turn's slot, one of `max_turns`.
    pub slot: RefCell<Permits>,
    pub question: RefCell<Option<OpenQuestion>>,
    /// The latest answer. It is held back, to be stored in one step with the news that it is done.
    pub held_reply: RefCell<String>,
}

pub struct OpenQuestion {
    pub code: String,
    pub choices: Vec<&'static str>,
    /// Carries one value to the turn that is waiting, as an `asyncio.Future` would.
    pub answer: oneshot::Sender<CodedAnswer>,
}

impl Queue {
    pub fn new(first: &InboxItem, shared: Rc<Shared>) -> Self {
        Self {
            name: first.conversation(),
            chat: first.message.chat.clone(),
            job: first.job.clone(),
            shared,
            waiting: RefCell::default(),
            has_refused: Cell::new(false),
            arrived: Notify::new(),
            dismissed: Notify::new(),
            session: RefCell::default(),
            current: RefCell::default(),
            owes_reply: Cell::new(false),
            cancellation: RefCell::default(),
            slot: RefCell::default(),
            question: RefCell::default(),
            held_reply: RefCell::default(),
        }
    }

    pub fn is_owner_chat(&self) -> bool {
        self.shared.settings.is_owners(&self.chat)
    }

    pub fn push(&self, item: InboxItem) {
        self.waiting.borrow_mut().push_back(item);
        self.arrived.notify_one();
    }

    pub fn waiting(&self) -> usize {
        self.waiting.borrow().len()
    }

    pub fn waiting_from(&self, sender: &str) -> usize {
        self.waiting
            .borrow()
            .iter()
            .filter(|item| item.message.sender == sender)
            .count()
    }

    pub fn is_busy(&self) -> bool {
        self.waiting() > 0 || !self.current.borrow().is_empty()
    }

    /// Who began the turn.
    pub fn sender(&self) -> String {
        self.current
            .borrow()
            .first()
            .map(|it| it.message.sender.clone())
            .unwrap_or_default()
    }

    /// Who pays for the turn. `None` for the owner in person.
    pub fn account(&self) -> Option<String> {
        self.shared.account(self.current.borrow().first()?)
    }

    /// Waits until the next item may start. The caller keeps the permits until its turn ends.
    pub async fn wait_for_permits(&self) -> Permits {
        let Some(item) = self.waiting.borrow().front().cloned() else {
            return Vec::new();
        };
        let account = self.shared.account(&item);
        let is_spent = |account: &String| self.shared.check_daily_tokens(account).is_err();
        let will_be_refused = item.is_for_the_model() && account.as_ref().is_some_and(is_spent);
        self.show_work(Activity::Waiting);
        if item.is_quick() || will_be_refused {
            return Vec::new();
        }
        let slots = &self.shared.slots;
        let share = match &account {
            None => Vec::new(),
            Some(_) if self.is_owner_chat() => slots.take_share("the owner's jobs".into()).await,
            Some(account) => slots.take_share(account.clone()).await,
        };
        self.take_slot(account.is_none()).await;
        share
    }

    /// Waits until fewer than `max_turns` turns are running.
    pub async fn take_slot(&self, is_for_owner: bool) {
        let slot = self.shared.slots.take_slot(is_for_owner).await;
        self.slot.replace(slot);
        self.show_work(Activity::Working);
    }

    /// Starts on the next item, if it is `wanted`. That is stored first: after a crash, we
    /// must know that it may have had effects.
    pub fn start_next(&self, wanted: impl Fn(&InboxItem) -> bool) -> Result<Option<InboxItem>> {
        let next = self
            .waiting
            .borrow()
            .front()
            .filter(|item| wanted(item))
            .cloned();
        if let Some(item) = &next {
            self.shared.store.start(item)?;
            self.waiting.borrow_mut().pop_front();
            self.current.borrow_mut().push(item.clone());
        }
        Ok(next)
    }

    /// Ends the turn. A crash leaves either both the answer and the mark that it was given, or neither.
    pub fn finish(&self) -> Result<()> {
        let store = &self.shared.store;
        let account = self.account();
        let unsaved = &self.shared.unsaved_tokens;
        store.db.transaction(|| {
            self.post(&self.held_reply.borrow())?;
            if let Some(account) = &account
                && let Some(tokens) = unsaved.borrow().get(account)
            {
                store.add_tokens(account, *tokens)?;
            }
            self.current
                .borrow()
                .iter()
                .try_for_each(|item| store.finish(item))
        })?;
        if let Some(account) = &account {
            unsaved.borrow_mut().remove(account);
        }
        self.held_reply.take();
        self.current.take();
        self.owes_reply.set(false);
        Ok(())
    }

    /// Whoever says stop does not want the next thing started either. Returns how many were waiting.
    pub fn stop(&self) -> Result<usize> {
        self.cancellation.borrow().cancel();
        self.waiting
            .borrow()
            .iter()
            .try_for_each(|item| self.shared.store.finish(item))?;
        Ok(self.waiting.take().len())
    }

    /// Sends what was held back, and then `text`.
    pub fn say(&self, text: &str) {
        if let Err(error) = self
            .post(&self.held_reply.take())
            .and_then(|()| self.post(text))
        {
            log(&format!("{}: cannot store a reply: {error:#}", self.name));
        }
    }

    /// Sends what was held back.
    pub fn flush(&self) {
        self.say("");
    }

    /// Holds `text` back, in case it is the turn's last message.
    pub fn hold(&self, text: &str) {
        if !text.is_empty() && *self.held_reply.borrow() != text {
            self.flush();
            self.held_reply.replace(text.into());
        }
    }

    /// A job works out of sight, since its chat may be in the middle of something else.
    pub fn show_work(&self, activity: Activity) {
        if self.job.is_none() {
            self.shared.channels.show(&self.chat, activity);
        }
    }

    /// `text` as the chat gets it.
    pub fn signed(&self, text: &str) -> String {
        match &self.job {
            Some(job) if !text.is_empty() => format!("[Job {}] {text}", job.id),
            _ => text.to_owned(),
        }
    }

    /// An error may name a folder of this machine, and the model may repeat what an error says.
    pub fn hide_paths(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if !self.is_owner_chat() {
            for path in &self.shared.private_paths {
                text = text.replace(path, "[path hidden]");
            }
        }
        text
    }

    fn post(&self, text: &str) -> Result<()> {
        let text = self.hide_paths(text);
        self.shared.channels.say(&self.chat, &self.signed(&text))?;
        match &self.job {
            Some(job) if !text.is_empty() => {
                self.shared.store.add_report(&self.chat, job.id, &text)
            }
            _ => Ok(()),
        }
    }
}

impl InboxItem {
    /// Whether it is a command that asks neither the model nor the user.
    fn is_quick(&self) -> bool {
        self.command()
            .is_some_and(|(name, _)| QUICK_COMMANDS.contains(&name))
    }

    pub fn is_for_the_model(&self) -> bool {
        self.command()
            .is_none_or(|(name, _)| MODEL_COMMANDS.contains(&name))
    }
}

/// Stops the queues that are `wanted`, and returns once their workers have closed their sessions.
pub async fn close_queues(queues: &Queues, wanted: impl Fn(&Queue) -> bool) -> Result<()> {
    while queues.borrow().values().any(|queue| wanted(queue)) {
        for queue in queues.borrow().values().filter(|queue| wanted(queue)) {
            queue.stop()?;
            queue.dismissed.notify_waiters();
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok(())
}
