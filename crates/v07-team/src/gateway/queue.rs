//! A queue holds one conversation's items: those that wait, and those that the current turn is
//! answering. The dispatcher adds items at the back, and the worker takes them from the front.
//!
//! Both hold the queue through an `Rc`, which allows no `&mut`. So each field that changes is in a
//! `Cell` or a `RefCell`.

use super::coded_answer::CodedAnswer;
use super::shared::Shared;
use super::slots::Permits;
use crate::background::BackgroundCommands;
use crate::commands::{MODEL_COMMANDS, QUICK_COMMANDS};
use crate::store::inbox::InboxItem;
use crate::store::jobs::Job;
use anyhow::Result;
use channels::{Activity, Chat, Reply};
use std::cell::{Cell, RefCell};
use std::collections::{HashMap, VecDeque};
use std::rc::Rc;
use std::time::Duration;
use tasks::CancellationToken;
use tokio::sync::{Notify, oneshot};

/// How many items may wait in one queue. The dispatcher refuses any further message.
pub const MAX_WAITING: usize = 20;

/// All the queues, by name. A queue is in this map for as long as its worker runs.
pub type Queues = RefCell<HashMap<String, Rc<Queue>>>;

/// One conversation's items, and the state of the turn that is answering them.
pub struct Queue {
    /// The name of the conversation, such as `telegram:100` or `job 3`.
    pub name: String,
    /// The chat to which replies and questions are sent.
    pub chat: Chat,
    /// The job, if this queue is for a run of one. Such a run never shares its chat's queue.
    pub job: Option<Job>,
    pub shared: Rc<Shared>,
    /// The items that have not been started, oldest first.
    waiting: RefCell<VecDeque<InboxItem>>,
    /// Whether the latest item was refused because the queue was full. The chat is told only of the
    /// first refusal in a row.
    pub has_refused: Cell<bool>,
    /// Wakes the worker when an item is added. A `Notify` is like Python's `asyncio.Event`.
    pub arrived: Notify,
    /// Tells an idle worker to end now.
    pub dismissed: Notify,
    /// The id of the session that the queue's conversation has open.
    pub session: RefCell<String>,
    /// The item that began the running turn, followed by any items that have joined that turn.
    current: RefCell<Vec<InboxItem>>,
    /// Whether an item has joined the turn since the model last said anything.
    pub owes_reply: Cell<bool>,
    /// `/stop` cancels this token to stop the turn. Each turn gets a new token.
    pub cancellation: RefCell<CancellationToken>,
    /// The running turn's slot, which is one of `max_turns`. It is empty while the turn waits for
    /// the answer to a question.
    pub slot: RefCell<Permits>,
    /// The question to which the turn is waiting for an answer, if there is one.
    pub question: RefCell<Option<OpenQuestion>>,
    /// The latest reply, which has not been sent yet. If it is the turn's last, `finish` stores it
    /// in the same transaction that marks the turn's items as finished.
    pub held_reply: RefCell<Reply>,
    /// What the model has said to the chat in this turn. The files that it links to are sent at the end.
    pub answers: RefCell<String>,
    /// Whether the conversation was in plan mode when its last item had been answered.
    pub is_planning: Cell<Option<bool>>,
    /// The background commands of the conversation, if it is open.
    pub background: RefCell<BackgroundCommands>,
}

/// A question that has been sent to the chat, and has not been answered yet.
pub struct OpenQuestion {
    /// The code that an answer must repeat, such as `K7M3`.
    pub code: String,
    /// The words that are accepted as an answer.
    pub choices: Vec<&'static str>,
    /// Whether a message with no code counts as a no, with that message as the reason.
    pub takes_any_message: bool,
    /// Carries the answer to the turn that is waiting for it, as an `asyncio.Future` would.
    pub answer: oneshot::Sender<CodedAnswer>,
}

impl Queue {
    /// Makes an empty queue for the conversation that `first` belongs to. It does not add `first`.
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
            answers: RefCell::default(),
            is_planning: Cell::new(None),
            background: RefCell::default(),
        }
    }

    /// Whether the chat is the owner's direct chat, or a conversation on the browser page.
    pub fn is_owner_chat(&self) -> bool {
        self.shared.settings.is_owners(&self.chat)
    }

    /// Adds an item at the back of the queue, and wakes the worker.
    pub fn push(&self, item: InboxItem) {
        self.waiting.borrow_mut().push_back(item);
        self.arrived.notify_one();
    }

    /// How many items are waiting.
    pub fn waiting(&self) -> usize {
        self.waiting.borrow().len()
    }

    /// How many of the waiting items are from `sender`.
    pub fn waiting_from(&self, sender: &str) -> usize {
        self.waiting
            .borrow()
            .iter()
            .filter(|item| item.message.sender == sender)
            .count()
    }

    /// Whether any item is waiting or being answered.
    pub fn is_busy(&self) -> bool {
        self.waiting() > 0 || !self.current.borrow().is_empty()
    }

    /// The id of the person whose item began the running turn. It is empty between turns.
    pub fn sender(&self) -> String {
        self.current
            .borrow()
            .first()
            .map(|it| it.message.sender.clone())
            .unwrap_or_default()
    }

    /// The account that pays for the running turn. It is `None` between turns, and if the owner
    /// sent the message in person.
    pub fn account(&self) -> Option<String> {
        self.shared.account(self.current.borrow().first()?)
    }

    /// Waits until the next item may start. The slot is kept in `self.slot`. The other permits are
    /// returned, and the caller must keep them until the turn ends.
    pub async fn wait_for_permits(&self) -> Permits {
        let Some(item) = self.waiting.borrow().front().cloned() else {
            return Vec::new();
        };
        let account = self.shared.account(&item);
        let is_spent = |account: &String| self.shared.check_daily_tokens(account).is_err();
        let will_be_refused = item.is_for_the_model() && account.as_ref().is_some_and(is_spent);
        self.show_work(Activity::Waiting);
        // Neither kind of item leads to a request to the model, so neither waits for a slot.
        if item.is_quick() || will_be_refused {
            return Vec::new();
        }
        let slots = &self.shared.slots;
        // The owner in person needs no share. The jobs that report to the owner's own chats use one
        // share together. Any other item uses the share of its account.
        let share = match &account {
            None => Vec::new(),
            Some(_) if self.is_owner_chat() => slots.take_share("the owner's jobs".into()).await,
            Some(account) => slots.take_share(account.clone()).await,
        };
        self.take_slot(account.is_none()).await;
        share
    }

    /// Waits until fewer than `max_turns` turns are running, and takes the slot that is free.
    pub async fn take_slot(&self, is_for_owner: bool) {
        let slot = self.shared.slots.take_slot(is_for_owner).await;
        self.slot.replace(slot);
        self.show_work(Activity::Working);
    }

    /// Moves the next waiting item into the current turn and returns it, if `wanted` accepts it.
    /// The start is stored first, so that after a crash we know that the item may have had effects.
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

    /// Ends the turn. One transaction stores the last reply, stores the tokens that were used, and
    /// marks the turn's items as finished. So a crash leaves all of these or none of them.
    pub fn finish(&self) -> Result<()> {
        let store = &self.shared.store;
        let account = self.account();
        let unsaved = &self.shared.unsaved_tokens;
        store.db.transaction(|| {
            self.post_last()?;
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
        // The transaction has succeeded, so the copies in memory can now be cleared.
        if let Some(account) = &account {
            unsaved.borrow_mut().remove(account);
        }
        self.held_reply.take();
        self.current.take();
        self.owes_reply.set(false);
        Ok(())
    }

    /// Cancels the running turn and drops the waiting items, since a user who says stop does not
    /// want the next item started either. Returns how many items were dropped.
    pub fn stop(&self) -> Result<usize> {
        self.cancellation.borrow().cancel();
        self.waiting
            .borrow()
            .iter()
            .try_for_each(|item| self.shared.store.finish(item))?;
        Ok(self.waiting.take().len())
    }

    /// Shows the chat what the turn is doing. A job shows nothing, because its chat may be showing
    /// a turn of its own at the same time.
    pub fn show_work(&self, activity: Activity) {
        if self.job.is_none() {
            self.shared.channels.show(&self.chat, activity);
        }
    }
}

impl InboxItem {
    /// Whether the item is a command that asks neither the model nor the user.
    fn is_quick(&self) -> bool {
        self.command()
            .is_some_and(|(name, _)| QUICK_COMMANDS.contains(&name))
    }

    /// Whether the item may lead to a request to the model. Every plain message may, and so may a
    /// few commands.
    pub fn is_for_the_model(&self) -> bool {
        self.command()
            .is_none_or(|(name, _)| MODEL_COMMANDS.contains(&name))
    }
}

/// Stops the queues that `wanted` accepts, and returns once their workers have closed their
/// sessions.
pub async fn close_queues(queues: &Queues, wanted: impl Fn(&Queue) -> bool) -> Result<()> {
    // A queue leaves the map when its worker ends. `notify_waiters` wakes only a worker that is
    // idle at that moment, so we repeat it until every such queue has gone.
    while queues.borrow().values().any(|queue| wanted(queue)) {
        for queue in queues.borrow().values().filter(|queue| wanted(queue)) {
            queue.stop()?;
            queue.dismissed.notify_waiters();
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok(())
}
