//! A history that is stored as it happens.

use super::Store;
use super::archive::DAMAGED;
use super::search::searchable;
use anyhow::{Context, Result, ensure};
use common::{ATTACHED, Message, Outcome, Role};
use database::{Lock, search};
use text::one_line;

const NO_RESULT: &str =
    "interrupted, may have partly run. The agent stopped before it stored the result.";

pub struct Session {
    pub store: Store,
    pub id: String,
    view: Vec<Message>,
    /// Keeps others out. `None` until something is stored: empty sessions leave no row.
    lock: Option<Lock>,
}

impl Session {
    pub fn new(store: Store, system_prompt: String) -> Self {
        let id = format!("{:08x}", fastrand::u32(..));
        Self { store, id, view: vec![Message::system(system_prompt)], lock: None }
    }

    pub fn resume(store: Store, id: &str) -> Result<Self> {
        let lock = store.lock(id)?;
        let stored = store.db.rows("SELECT last, json FROM views WHERE session = ?", [id])?.pop();
        let (last, json) = stored.unwrap_or((0, "[]".to_owned()));
        let mut view: Vec<Message> = serde_json::from_str(&json).context(DAMAGED)?;
        view.extend(store.messages(id, last)?);
        ensure!(!view.is_empty(), "session {id} has been deleted");
        let mut session = Self { store, id: id.into(), view, lock: Some(lock) };
        session.close_open_calls()?;
        Ok(session)
    }

    /// What the model sees.
    pub fn view(&self) -> &[Message] {
        &self.view
    }

    /// All that has happened, whatever is in view.
    pub fn originals(&self) -> Result<Vec<Message>> {
        self.store.messages(&self.id, 0)
    }

    pub fn is_stored(&self) -> bool {
        self.lock.is_some()
    }

    /// `text`, followed by today's date if the model was last told another. The system prompt has
    /// the day on which the session began, and changing it would throw away the provider's cache.
    pub fn dated(&self, text: &str) -> String {
        let today = jiff::ZonedDateTime::now().date();
        let opening = format!("{ATTACHED}Today is ");
        let mut from_user = self.view.iter().rev().filter(|it| it.role == Role::User);
        let is_known = match from_user.find_map(|it| it.content.rsplit_once(&opening)) {
            Some((_, date)) => date.starts_with(&today.to_string()),
            None => self.view[0].content.contains(&format!("Date: {today}.")),
        };
        if is_known { text.to_owned() } else { format!("{text}{opening}{today}.") }
    }

    /// Stores first, so the model never sees what a crash could lose.
    pub fn push(&mut self, message: Message) -> Result<()> {
        self.create()?;
        if message.role != Role::Tool {
            self.close_open_calls()?;
        }
        self.store.db.transaction(|| self.insert(&message))?;
        self.view.push(message);
        Ok(())
    }

    /// Changes what the model sees. The messages stay as they are.
    pub fn replace_view(&mut self, view: Vec<Message>) -> Result<()> {
        self.store.db.execute(
            "REPLACE INTO views SELECT session, max(id), ?2 FROM messages WHERE session = ?1",
            (&self.id, serde_json::to_string(&view)?),
        )?;
        self.view = view;
        Ok(())
    }

    /// Gives the session its row, if it has none yet.
    pub fn create(&mut self) -> Result<()> {
        if !self.is_stored() {
            let lock = self.store.lock(&self.id)?;
            self.store.db.transaction(|| {
                let sql = "INSERT INTO sessions VALUES (?, ?, '', unixepoch('subsec'))";
                self.store.db.execute(sql, (&self.id, &self.store.workspace))?;
                if self.store.is_one_off {
                    self.store.db.execute("INSERT INTO one_offs VALUES (?)", [&self.id])?;
                }
                self.insert(&self.view[0])
            })?;
            self.lock = Some(lock);
        }
        Ok(())
    }

    /// A crash or a full disk can leave calls without results, which providers refuse.
    fn close_open_calls(&mut self) -> Result<()> {
        let results = self.view.iter().rev().take_while(|it| it.role == Role::Tool).count();
        let Some(reply) = self.view.iter().rev().nth(results) else { return Ok(()) };
        let open: Vec<_> = reply.calls.iter().skip(results).cloned().collect();
        for call in open {
            self.push(Message::result(&call, &Outcome::Failed(NO_RESULT.into())))?;
        }
        Ok(())
    }

    fn insert(&self, message: &Message) -> Result<()> {
        let (db, id) = (&self.store.db, &self.id);
        let json = serde_json::to_string(message)?;
        let row = db.insert("INSERT INTO messages (session, json) VALUES (?, ?)", (id, json))?;
        let text = match message.role {
            Role::System => String::new(),
            Role::User => message.as_typed().to_owned(),
            Role::Assistant | Role::Tool => searchable(message, &self.view),
        };
        let sql = "INSERT INTO message_index (rowid, text) VALUES (?, ?)";
        db.execute(sql, (row, search::indexed(&text)))?;
        db.execute(
            "UPDATE sessions SET updated = unixepoch('subsec'), title = iif(title = '', ?, title)
             WHERE id = ?",
            (one_line(&text, 60), id),
        )?;
        Ok(())
    }
}
