//! A *session* is a conversation's history, which is stored as the conversation goes on.
//!
//! The loop uses a session like a `Vec<Message>`: it pushes messages, and reads them all. `save`
//! writes the new messages to the database, and is called before each request and each tool call.

use super::Store;
use super::archive::DAMAGED;
use super::search::searchable;
use anyhow::{Context, Result, ensure};
use common::{Kind, Message, Outcome, Role};
use database::{Lock, search, sort_into_parts};
use std::ops::Deref;
use std::rc::Rc;
use text::one_line;

/// The result that is given to a call whose real result was never stored.
const NO_RESULT: &str =
    "interrupted, may have partly run. The agent stopped before it stored the result.";

/// The history of one conversation. A clone is cheap, because it shares the messages with the
/// original until one of the two changes them.
#[derive(Clone)]
pub struct Session {
    pub store: Store,
    pub id: String,
    /// What the model sees. After a compaction, that is less than what is stored.
    view: Rc<Vec<Message>>,
    /// How many messages at the start of the view have been stored.
    saved: usize,
    /// The lock that stops other processes from opening this session. It is `None` until the first
    /// message is stored.
    lock: Option<Rc<Lock>>,
}

/// This lets a session be read as a slice of messages, which is its view.
impl Deref for Session {
    type Target = [Message];

    fn deref(&self) -> &[Message] {
        &self.view
    }
}

impl Session {
    /// Starts a session with a random id. Nothing is stored yet, so a session in which nothing is
    /// said leaves no row in the database.
    pub fn new(store: Store, system_prompt: Message) -> Self {
        Self {
            store,
            id: format!("{:08x}", fastrand::u32(..)),
            view: Rc::new(vec![system_prompt]),
            saved: 0,
            lock: None,
        }
    }

    /// Locks a stored session and loads its view. Any call that has no result is given one.
    pub async fn resume(store: Store, id: &str) -> Result<Self> {
        let lock = store.lock(id)?;
        let session = id.to_owned();
        let view = store.run(move |store| store.load_view(&session)).await?;
        ensure!(!view.is_empty(), "session {id} has been deleted");
        let mut session = Self {
            store,
            id: id.into(),
            saved: view.len(),
            view: Rc::new(view),
            lock: Some(Rc::new(lock)),
        };
        session.close_open_calls();
        session.save().await?;
        Ok(session)
    }

    /// Whether the session has a row in the database.
    pub fn is_stored(&self) -> bool {
        self.lock.is_some()
    }

    /// Adds a message to the view. The next `save` stores it.
    pub fn push(&mut self, message: Message) {
        if message.role != Role::Tool {
            self.close_open_calls();
        }
        // `make_mut` copies the messages first if a clone of this session still shares them.
        Rc::make_mut(&mut self.view).push(message);
    }

    /// Stores the new messages in one transaction, so that either all or none of them are stored.
    pub async fn save(&mut self) -> Result<()> {
        if self.saved == self.view.len() {
            return Ok(());
        }
        let is_new = !self.is_stored();
        let lock = match &self.lock {
            Some(lock) => lock.clone(),
            None => Rc::new(self.store.lock(&self.id)?),
        };
        let mut rows = Vec::new();
        for position in self.saved..self.view.len() {
            let message = self.view[position].clone();
            let words = searchable(&message, &self.view[..position]);
            rows.push((message, words));
        }
        let id = self.id.clone();
        self.store
            .run(move |store| store.add_messages(&id, is_new, &rows))
            .await?;
        // These change only after the write has succeeded, so a failed `save` can be tried again.
        self.saved = self.view.len();
        self.lock = Some(lock);
        Ok(())
    }

    /// Adds a message outside any turn, and stores it at once. If it can't be stored, it is taken
    /// out of the view again.
    pub async fn push_and_save(&mut self, message: Message) -> Result<()> {
        self.push(message);
        let saved = self.save().await;
        self.drop_unsaved();
        saved
    }

    /// Removes from the view the messages that have not been stored. The system prompt stays.
    pub fn drop_unsaved(&mut self) {
        if self.saved < self.view.len() {
            Rc::make_mut(&mut self.view).truncate(self.saved.max(1));
        }
    }

    /// Changes what the model sees. The stored messages stay as they are.
    pub async fn replace_view(&mut self, view: Vec<Message>) -> Result<()> {
        self.save().await?;
        let id = self.id.clone();
        let view = self.store.run(move |store| {
            // The view is stored with the id of the session's newest message, so that `load_view`
            // knows which messages came after it.
            let sql =
                "REPLACE INTO views SELECT session, max(id), ?2 FROM messages WHERE session = ?1";
            store
                .db
                .execute(sql, (&id, &serde_json::to_string(&view)?))?;
            Ok(view)
        });
        self.view = Rc::new(view.await?);
        self.saved = self.view.len();
        Ok(())
    }

    /// Adds today's date to `message`, unless that is the last date that the model was told. The
    /// system prompt keeps the day on which the session began, because changing it would make the
    /// provider's cache useless.
    pub fn add_date(&self, message: &mut Message) {
        let day = jiff::ZonedDateTime::now().date().to_string();
        let text = format!("Today is {day}.");
        let today = Kind::Date { day };
        let mut parts = self.view.iter().flat_map(|message| &message.parts);
        let last_told = parts.rfind(|part| matches!(part.kind, Kind::Date { .. }));
        if last_told.is_none_or(|part| part.kind != today) {
            message.add(today, text);
        }
    }

    /// Gives a failed result to each call of the last reply that has no result. A crash or a full
    /// disk can leave such calls, and providers refuse a history that has them.
    fn close_open_calls(&mut self) {
        // Results follow their reply in the order of its calls. So if the view ends with `results`
        // results, the message before them is the reply, and its remaining calls have no result.
        let results = self
            .view
            .iter()
            .rev()
            .take_while(|it| it.role == Role::Tool)
            .count();
        let Some(reply) = self.view.iter().rev().nth(results) else {
            return;
        };
        let open: Vec<_> = reply.calls.iter().skip(results).cloned().collect();
        for call in open {
            self.push(Message::result(&call, &Outcome::Failed(NO_RESULT.into())));
        }
    }
}

// These methods block, so they are called on the database's threads.
impl Store {
    /// Returns the view that `replace_view` stored last, followed by all the later messages.
    fn load_view(&self, session: &str) -> Result<Vec<Message>> {
        let sql = "SELECT last, json FROM views WHERE session = ?";
        let stored = self.db.rows(sql, [session])?.pop();
        // A session whose view was never replaced has no such row, so all its messages are loaded.
        let (last, json) = stored.unwrap_or((0, "[]".to_owned()));
        let mut view: Vec<Message> = serde_json::from_str(&json).context(DAMAGED)?;
        view.extend(self.messages(session, last)?);
        sort_into_parts(&mut view);
        Ok(view)
    }

    /// Stores messages in one transaction. Each of the `rows` holds a message, and the text to put
    /// in the search index for it.
    fn add_messages(&self, session: &str, is_new: bool, rows: &[(Message, String)]) -> Result<()> {
        self.db.transaction(|| {
            if is_new {
                self.add_session(session)?;
            }
            for (message, words) in rows {
                self.add_message(session, message, words)?;
            }
            Ok(())
        })
    }

    fn add_session(&self, session: &str) -> Result<()> {
        let sql = "INSERT INTO sessions VALUES (?, ?, '', unixepoch('subsec'))";
        self.db.execute(sql, (session, &self.workspace))?;
        if self.is_one_off {
            self.db
                .execute("INSERT INTO one_offs VALUES (?)", [session])?;
        }
        Ok(())
    }

    /// Stores one message, indexes its `words`, and marks the session as just used.
    fn add_message(&self, session: &str, message: &Message, words: &str) -> Result<()> {
        let sql = "INSERT INTO messages (session, json) VALUES (?, ?)";
        let row = self
            .db
            .insert(sql, (session, &serde_json::to_string(message)?))?;
        if !words.is_empty() {
            let sql = "INSERT INTO message_index (rowid, text) VALUES (?, ?)";
            self.db.execute(sql, (row, &search::indexed(words)))?;
        }
        // The first message that has any words gives the session its title.
        let sql =
            "UPDATE sessions SET updated = unixepoch('subsec'), title = iif(title = '', ?, title)
            WHERE id = ?";
        self.db.execute(sql, (&one_line(words, 60), session))?;
        Ok(())
    }
}
