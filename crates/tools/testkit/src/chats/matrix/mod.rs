//! A Matrix server, as far as a bot in rooms without encryption needs it. Where Matrix leaves a
//! choice, it does what Synapse does. This file is the test's side, `requests` is the bot's, and
//! `history` has the events that both see.

mod history;
mod requests;

use crate::{Response, Server, wait_until};
use history::History;
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

pub const BOT: &str = "@bot:example.org";
pub const TOKEN: &str = "syt_bot_fake-matrix-token";
pub const OTHER_BOT: &str = "@other:example.org";
pub const OTHER_TOKEN: &str = "syt_other_fake-matrix-token";

#[derive(Default)]
struct State {
    history: History,
    /// By room, how many of the bot's messages the test has read.
    read: HashMap<String, usize>,
    /// By the path that it was sent to, which ends in its transaction id: each message's event.
    transactions: HashMap<String, String>,
    /// By the name of a request, as [`Matrix::fail`] takes it.
    faults: HashMap<String, VecDeque<Response>>,
    /// By their `mxc://` addresses.
    files: HashMap<String, Vec<u8>>,
    loses_next_answer: bool,
    /// Every request's name and path, in order.
    calls: Vec<(String, String)>,
    rejections: Vec<String>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

pub struct Matrix {
    server: Server,
    shared: Arc<Shared>,
}

pub fn text(body: &str) -> Value {
    json!({"msgtype": "m.text", "body": body})
}

/// It asks for the shortest wait before another try, to keep tests quick.
pub fn error(status: u16, code: &str, message: &str) -> Response {
    let body = json!({"errcode": code, "error": message});
    Response::new(status, "application/json", body.to_string()).header("retry-after", "0")
}

impl Matrix {
    pub fn start() -> Self {
        let shared = Arc::<Shared>::default();
        let theirs = shared.clone();
        Self {
            server: Server::start(move |request| theirs.answer(&request)),
            shared,
        }
    }

    pub fn url(&self) -> String {
        self.server.url("")
    }

    /// Makes a room that these have joined, and returns its id.
    pub fn room(&self, members: &[&str]) -> String {
        let room = format!("!room{}", self.state().history.end());
        for member in members {
            self.set_membership(&room, member, member, "join");
        }
        room
    }

    pub fn invite(&self, room: &str, sender: &str, whom: &str) {
        self.set_membership(room, sender, whom, "invite");
    }

    pub fn set_membership(&self, room: &str, sender: &str, whom: &str, membership: &str) {
        self.state()
            .history
            .set_membership(room, sender, whom, membership);
        self.shared.changed.notify_all();
    }

    pub fn membership(&self, room: &str, user: &str) -> String {
        let history = &self.state().history;
        history.membership(room, user, history.end()).into()
    }

    pub fn encrypt(&self, room: &str, sender: &str) {
        let content = json!({"algorithm": "m.megolm.v1.aes-sha2"});
        let event = json!({"type": "m.room.encryption", "state_key": "", "content": content});
        self.add(room, sender, event);
    }

    /// Returns the event's id, as `post` and `add` do.
    pub fn say(&self, room: &str, sender: &str, body: &str) -> String {
        self.post(room, sender, text(body))
    }

    pub fn post(&self, room: &str, sender: &str, content: Value) -> String {
        self.add(
            room,
            sender,
            json!({"type": "m.room.message", "content": content}),
        )
    }

    pub fn add(&self, room: &str, sender: &str, event: Value) -> String {
        let id = self.state().history.add(room, sender, event);
        self.shared.changed.notify_all();
        id
    }

    /// Waits for the bot's next message in `room` that the test has not read, and returns its text.
    pub fn reply(&self, room: &str) -> String {
        self.whole_reply(room)["content"]["body"]
            .as_str()
            .unwrap()
            .into()
    }

    /// The same, as its event.
    pub fn whole_reply(&self, room: &str) -> Value {
        let mut next = None;
        let take = || {
            let state = &mut *self.state();
            let read = state.read.entry(room.into()).or_default();
            next = state.history.messages_from(room, BOT).nth(*read).cloned();
            *read += usize::from(next.is_some());
            next.is_some()
        };
        wait_until(
            || format!("a message in {room}, after {:?}", self.sent(room, BOT)),
            take,
        );
        next.unwrap()
    }

    /// All that `sender` has said in `room`, read or not.
    pub fn sent(&self, room: &str, sender: &str) -> Vec<String> {
        let body = |event: &Value| event["content"]["body"].as_str().unwrap().into();
        self.state()
            .history
            .messages_from(room, sender)
            .map(body)
            .collect()
    }

    /// Uploads a file, and returns its address.
    pub fn store_file(&self, bytes: &[u8]) -> String {
        self.state().store_file(bytes)
    }

    pub fn file(&self, address: &Value) -> Vec<u8> {
        self.state().files[address.as_str().unwrap()].clone()
    }

    /// Answers the next such `request` with `response`, and does nothing else for it. A request is
    /// `whoami`, `download` or `sync`, or else `join`, `members`, `messages`, `event`, `send` or `typing`
    /// followed by a space and the room.
    pub fn fail(&self, request: &str, response: Response) {
        self.state()
            .faults
            .entry(request.into())
            .or_default()
            .push_back(response);
    }

    /// The next message that is sent reaches its room, but its sender never hears so.
    pub fn lose_next_answer(&self) {
        self.state().loses_next_answer = true;
    }

    /// The path of each such `request` so far.
    pub fn calls(&self, request: &str) -> Vec<String> {
        let calls = &self.state().calls;
        calls
            .iter()
            .filter(|(name, _)| name == request)
            .map(|(_, path)| path.clone())
            .collect()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock().unwrap()
    }
}

impl Drop for Matrix {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let rejections = self.state().rejections.clone();
            assert!(rejections.is_empty(), "Matrix refused {rejections:?}");
        }
    }
}
