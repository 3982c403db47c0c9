//! A conversation that is stored as it happens.

use super::archive::DAMAGED;
use super::store::Store;
use anyhow::{Context, Result};
use common::host::db::{Lock, search};
use common::llm::{Message, Role};
use common::text::one_line;
use std::cell::RefCell;
use std::rc::Rc;

/// In a user's message, what follows this was added by us.
pub const ATTACHED: &str = "\n\n[Added by the agent]\n";
const NO_RESULT: &str =
    "Error: interrupted, may have partly run. The agent stopped before it stored the result.";

/// The open conversation. Clones share it, so a tool that holds one follows `/new` and `/resume`.
#[derive(Clone)]
pub struct Session {
    pub store: Store,
    open: Rc<RefCell<Open>>,
}

#[derive(Default)]
struct Open {
    id: String,
    view: Rc<Vec<Message>>,
    /// Keeps other processes out. `None` until something is stored: empty sessions leave no row.
    lock: Option<Lock>,
}

impl Session {
    pub fn new(store: Store, system_prompt: String) -> Self {
        let session = Self { store, open: Rc::default() };
        session.restart(system_prompt);
        session
    }

    pub fn restart(&self, system_prompt: String) {
        let id = format!("{:08x}", fastrand::u32(..));
        self.open.replace(Open {
            id,
            view: vec![Message::system(system_prompt)].into(),
            lock: None,
        });
    }

    pub fn id(&self) -> String {
        self.open.borrow().id.clone()
    }

    pub fn is_stored(&self) -> bool {
        self.open.borrow().lock.is_some()
    }

    /// What the model sees.
    pub fn view(&self) -> Rc<Vec<Message>> {
        self.open.borrow().view.clone()
    }

    /// Stores first, so the model never sees what a crash could lose.
    pub fn push(&self, message: Message) -> Result<()> {
        self.create()?;
        if message.role != Role::Tool {
            self.close_open_calls()?;
        }
        self.store.db.transaction(|| self.insert(&message))?;
        Rc::make_mut(&mut self.open.borrow_mut().view).push(message);
        Ok(())
    }

    /// Changes what the model sees. The messages stay as they are.
    pub fn replace_view(&self, view: Vec<Message>) -> Result<()> {
        self.store.db.execute(
            "REPLACE INTO views SELECT session, max(id), ?2 FROM messages WHERE session = ?1",
            (self.id(), serde_json::to_string(&view)?),
        )?;
        self.open.borrow_mut().view = view.into();
        Ok(())
    }

    pub fn resume(&self, id: &str) -> Result<()> {
        let lock = self.store.lock(id)?;
        let stored = self.store.db.rows("SELECT last, json FROM views WHERE session = ?", [id])?;
        let (last, json) = stored.into_iter().next().unwrap_or((0, "[]".to_owned()));
        let mut view: Vec<Message> = serde_json::from_str(&json).context(DAMAGED)?;
        view.extend(self.store.messages(id, last)?);
        anyhow::ensure!(!view.is_empty(), "session {id} has been deleted");
        self.open.replace(Open { id: id.into(), view: view.into(), lock: Some(lock) });
        self.close_open_calls()
    }

    /// Gives the session its row, if it has none yet.
    pub fn create(&self) -> Result<()> {
        if !self.is_stored() {
            let (Store { db, workspace }, id) = (&self.store, self.id());
            let lock = self.store.lock(&id)?;
            db.transaction(|| {
                let sql = "INSERT INTO sessions VALUES (?, ?, '', unixepoch('subsec'))";
                db.execute(sql, (&id, workspace))?;
                self.insert(&self.view()[0])
            })?;
            self.open.borrow_mut().lock = Some(lock);
        }
        Ok(())
    }

    /// A crash or a full disk can leave calls without results, which providers refuse.
    fn close_open_calls(&self) -> Result<()> {
        let view = self.view();
        let results = view.iter().rev().take_while(|message| message.role == Role::Tool).count();
        let calls = view.iter().rev().nth(results).into_iter().flat_map(|message| &message.calls);
        calls.skip(results).try_for_each(|call| self.push(Message::tool(call, NO_RESULT)))
    }

    fn insert(&self, message: &Message) -> Result<()> {
        let (db, id) = (&self.store.db, self.id());
        let json = serde_json::to_string(message)?;
        let row = db.insert("INSERT INTO messages (session, json) VALUES (?, ?)", (&id, json))?;
        let text = self.searchable(message);
        let sql = "INSERT INTO message_index (rowid, text) VALUES (?, ?)";
        db.execute(sql, (row, search::indexed(&text)))?;
        db.execute(
            "UPDATE sessions SET updated = unixepoch('subsec'), title = iif(title = '', ?, title)
             WHERE id = ?",
            (one_line(&text, 60), &id),
        )?;
        Ok(())
    }

    /// Searches are left out, or each would find the ones before it.
    fn searchable(&self, message: &Message) -> String {
        let view = self.view();
        let asked =
            view.iter().rev().find(|it| it.role != Role::Tool).map_or(&[][..], |it| &it.calls);
        let is_search = |name: &str| ["session_search", "memory_search"].contains(&name);
        match message.role {
            Role::System => String::new(),
            Role::User => as_typed(message).to_owned(),
            Role::Tool
                if asked.iter().any(|it| it.id == message.call_id && is_search(&it.name)) =>
            {
                String::new()
            }
            _ if message.calls.iter().any(|call| is_search(&call.name)) => String::new(),
            Role::Tool | Role::Assistant => {
                let arguments = message.calls.iter().map(|call| call.argument_text());
                arguments.fold(message.content.clone(), |text, more| text + "\n" + &more)
            }
        }
    }
}

pub fn as_typed(message: &Message) -> &str {
    message.content.split(ATTACHED).next().unwrap_or_default()
}
