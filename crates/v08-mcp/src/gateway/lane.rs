//! One conversation's letters: those that wait, and those in hand. The door adds to one end, and the
//! worker takes from the other.

use super::coded_answer::CodedAnswer;
use super::places::Permits;
use super::shared::{Shared, log};
use crate::store::inbox::Letter;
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

/// By name. A lane is here for as long as its worker runs.
pub type Lanes = RefCell<HashMap<String, Rc<Lane>>>;

pub struct Lane {
    pub name: String,
    /// Where it reports.
    pub chat: Chat,
    /// A job's run has a lane to itself.
    pub job: Option<Job>,
    pub shared: Rc<Shared>,
    queue: RefCell<VecDeque<Letter>>,
    /// Whether the last letter to come found the queue full.
    pub has_refused: Cell<bool>,
    pub arrived: Notify,
    /// Tells an idle worker to end now.
    pub dismissed: Notify,
    /// The id of the session that its conversation has open.
    pub session: RefCell<String>,
    /// The letter that began the turn, and any that have joined it.
    in_hand: RefCell<Vec<Letter>>,
    /// Whether one has joined since the model last said anything.
    pub owes_reply: Cell<bool>,
    pub cancellation: RefCell<CancellationToken>,
    pub place: RefCell<Permits>,
    pub question: RefCell<Option<OpenQuestion>>,
    /// The latest answer. It is held back, to be stored in one step with the news that it is done.
    pub last_word: RefCell<String>,
}

pub struct OpenQuestion {
    pub code: String,
    pub choices: &'static [&'static str],
    /// The way back to the turn that is waiting.
    pub answer: oneshot::Sender<CodedAnswer>,
}

impl Lane {
    pub fn new(first: &Letter, shared: Rc<Shared>) -> Self {
        Self {
            name: first.conversation(),
            chat: first.message.chat.clone(),
            job: first.job.clone(),
            shared,
            queue: RefCell::default(),
            has_refused: Cell::new(false),
            arrived: Notify::new(),
            dismissed: Notify::new(),
            session: RefCell::default(),
            in_hand: RefCell::default(),
            owes_reply: Cell::new(false),
            cancellation: RefCell::default(),
            place: RefCell::default(),
            question: RefCell::default(),
            last_word: RefCell::default(),
        }
    }

    pub fn is_owners(&self) -> bool {
        self.shared.settings.is_owners(&self.chat)
    }

    pub fn push(&self, letter: Letter) {
        self.queue.borrow_mut().push_back(letter);
        self.arrived.notify_one();
    }

    pub fn waiting(&self) -> usize {
        self.queue.borrow().len()
    }

    pub fn waiting_from(&self, sender: &str) -> usize {
        self.queue.borrow().iter().filter(|letter| letter.message.sender == sender).count()
    }

    pub fn is_busy(&self) -> bool {
        self.waiting() > 0 || !self.in_hand.borrow().is_empty()
    }

    /// Who began the turn.
    pub fn sender(&self) -> String {
        self.in_hand.borrow().first().map(|it| it.message.sender.clone()).unwrap_or_default()
    }

    /// Who pays for the turn. `None` for the owner in person.
    pub fn account(&self) -> Option<String> {
        self.shared.account(self.in_hand.borrow().first()?)
    }

    /// Waits until the next letter may start. The caller keeps the permits until its turn ends.
    pub async fn wait_for_turn(&self) -> Permits {
        let Some(letter) = self.queue.borrow().front().cloned() else { return Vec::new() };
        let account = self.shared.account(&letter);
        let is_spent = |account: &String| self.shared.check_daily_tokens(account).is_err();
        let will_be_refused = letter.is_for_the_model() && account.as_ref().is_some_and(is_spent);
        self.show_work(Activity::Waiting);
        if letter.is_quick() || will_be_refused {
            return Vec::new();
        }
        let places = &self.shared.places;
        let share = match &account {
            None => Vec::new(),
            Some(_) if self.is_owners() => places.take_share("the owner's jobs".into()).await,
            Some(account) => places.take_share(account.clone()).await,
        };
        self.take_place(account.is_none()).await;
        share
    }

    /// Waits until fewer than `max_turns` turns are running.
    pub async fn take_place(&self, is_for_owner: bool) {
        let place = self.shared.places.take_place(is_for_owner).await;
        self.place.replace(place);
        self.show_work(Activity::Working);
    }

    /// Takes the next letter in hand, if it is `wanted`. That is stored first: after a crash, we
    /// must know that it may have had effects.
    pub fn start_next(&self, wanted: impl Fn(&Letter) -> bool) -> Result<Option<Letter>> {
        let next = self.queue.borrow().front().filter(|letter| wanted(letter)).cloned();
        if let Some(letter) = &next {
            self.shared.store.start(letter)?;
            self.queue.borrow_mut().pop_front();
            self.in_hand.borrow_mut().push(letter.clone());
        }
        Ok(next)
    }

    /// A crash leaves either both the answer and the mark that it was given, or neither.
    pub fn finish(&self) -> Result<()> {
        let store = &self.shared.store;
        let account = self.account().unwrap_or_default();
        store.db.transaction(|| {
            self.post(&self.last_word.borrow())?;
            if let Some(tokens) = self.shared.unsaved_tokens.borrow().get(&account) {
                store.add_tokens(&account, *tokens)?;
            }
            self.in_hand.borrow().iter().try_for_each(|letter| store.finish(letter))
        })?;
        self.shared.unsaved_tokens.borrow_mut().remove(&account);
        self.last_word.take();
        self.in_hand.take();
        self.owes_reply.set(false);
        Ok(())
    }

    /// Whoever says stop does not want the next thing started either. Returns how many were waiting.
    pub fn stop(&self) -> Result<usize> {
        self.cancellation.borrow().cancel();
        self.queue.borrow().iter().try_for_each(|letter| self.shared.store.finish(letter))?;
        Ok(self.queue.take().len())
    }

    /// Sends what was held back, and then `text`.
    pub fn say(&self, text: &str) {
        if let Err(error) = self.post(&self.last_word.take()).and_then(|()| self.post(text)) {
            log(&format!("{}: cannot store a reply: {error:#}", self.name));
        }
    }

    /// Sends what was held back.
    pub fn flush(&self) {
        self.say("");
    }

    /// Holds `text` back, in case it is the turn's last word.
    pub fn hold(&self, text: &str) {
        if !text.is_empty() && *self.last_word.borrow() != text {
            self.flush();
            self.last_word.replace(text.into());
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
        if !self.is_owners() {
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

/// Stops the lanes that are `wanted`, and returns once their workers have closed their sessions.
pub async fn let_go(lanes: &Lanes, wanted: impl Fn(&Lane) -> bool) -> Result<()> {
    while lanes.borrow().values().any(|lane| wanted(lane)) {
        for lane in lanes.borrow().values().filter(|lane| wanted(lane)) {
            lane.stop()?;
            lane.dismissed.notify_waiters();
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    Ok(())
}
