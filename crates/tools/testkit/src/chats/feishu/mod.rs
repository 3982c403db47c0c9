//! Feishu, as far as a bot on the long connection that sends text and files needs it.
//!
//! * `api` answers ordinary requests, and `socket` plays the WebSocket.
//! * `frame` reads and writes what travels over it.

mod api;
mod frame;
mod socket;

use crate::{Response, Server, wait_until};
use serde_json::{Value, json};
use socket::{Connection, Order};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard};

pub const APP_ID: &str = "cli_fake0app0id";
pub const APP_SECRET: &str = "fake-feishu-app-secret";
pub const BOT_ID: &str = "ou_bot";
/// How every token begins, and every ticket in a socket's address.
pub const TOKEN: &str = "t-fake-tenant-token";
pub const TICKET: &str = "fake-socket-ticket";

#[derive(Default)]
struct State {
    /// Where the WebSocket is.
    socket_address: String,
    /// Those that have been issued and not used.
    tickets: Vec<String>,
    connections: Vec<Connection>,
    /// Only the newest is good.
    tokens: usize,
    token_seconds: u64,
    /// By each delivery's number, the code that it was answered with.
    answers: Vec<Option<u64>>,
    /// The chat of each message that was delivered, by its id.
    chats: HashMap<String, String>,
    /// By chat: each message that was posted, and how many of them the test has read.
    sent: HashMap<String, (Vec<Value>, usize)>,
    /// What a request for a message gives, by its id.
    stored: HashMap<String, Value>,
    /// By key. The key of one that the bot has uploaded is `[file] NAME`, and so is its message's text.
    files: HashMap<String, Vec<u8>>,
    /// Of every request to send, posted or not.
    uuids: Vec<String>,
    /// By step.
    faults: HashMap<String, VecDeque<Response>>,
    loses_an_answer: bool,
    /// Every request's step, in order.
    steps: Vec<&'static str>,
    rejections: Vec<String>,
}

pub struct Feishu {
    api: Server,
    _socket: Server,
    state: Arc<Mutex<State>>,
}

/// A text in `user`'s direct chat with the bot, whose id is `oc_` and theirs.
pub fn direct(user: &str, text: &str) -> Value {
    let sender = json!({"sender_id": {"open_id": user}, "sender_type": "user"});
    let message = json!({"chat_id": format!("oc_{user}"), "chat_type": "p2p", "create_time": "0",
        "message_type": "text", "content": json!({"text": text}).to_string()});
    json!({"sender": sender, "message": message})
}

/// In `text`, `@_user_1` mentions the bot, and `@_user_2` someone called Bob.
pub fn in_group(group: &str, user: &str, text: &str) -> Value {
    let mut event = direct(user, text);
    let people = [("@_user_1", BOT_ID, "Bot"), ("@_user_2", "ou_bob", "Bob")];
    let mentioned = people.iter().filter(|(key, ..)| text.contains(key));
    let mentions =
        mentioned.map(|(key, id, name)| json!({"key": key, "id": {"open_id": id}, "name": name}));
    event["message"]["mentions"] = mentions.collect();
    event["message"]["chat_id"] = group.into();
    event["message"]["chat_type"] = "group".into();
    event
}

pub fn error(status: u16, code: u64, message: &str) -> Response {
    Response::new(
        status,
        "application/json",
        json!({"code": code, "msg": message}).to_string(),
    )
}

impl Feishu {
    pub fn start() -> Self {
        let state = Arc::new(Mutex::new(State {
            token_seconds: 7200,
            ..State::default()
        }));
        let for_api = state.clone();
        let for_socket = state.clone();
        let api = Server::start(move |request| for_api.lock().unwrap().answer(&request));
        let socket = Server::listen(move |stream| socket::serve(stream, &for_socket));
        state.lock().unwrap().socket_address = socket.address.to_string();
        Self {
            api,
            _socket: socket,
            state,
        }
    }

    pub fn url(&self) -> String {
        self.api.url("")
    }

    /// `user` writes to the bot.
    pub fn say(&self, user: &str, text: &str) -> &Self {
        assert_eq!(self.deliver(&direct(user, text)), 200);
        self
    }

    /// Waits for a connection, sends `event` over it, and returns the code that it is answered with.
    /// A message with no `message_id` gets a new one.
    pub fn deliver(&self, event: &Value) -> u64 {
        self.deliver_in_pieces(event, 1)
    }

    /// The last piece goes first.
    pub fn deliver_in_pieces(&self, event: &Value, count: usize) -> u64 {
        wait_until(
            || "a connection".into(),
            || self.state().live_connection().is_some(),
        );
        let number = self.state().send_event(event.clone(), count);
        wait_until(
            || format!("the answer to {event}"),
            || self.state().answers[number].is_some(),
        );
        self.state().answers[number].unwrap()
    }

    /// Waits for the next message to `chat` that the test has not read, and returns its text.
    pub fn reply(&self, chat: &str) -> String {
        self.whole_reply(chat)["text"].as_str().unwrap().into()
    }

    /// The same, as its `text`, its `uuid`, and the `thread` that it went to, if any.
    pub fn whole_reply(&self, chat: &str) -> Value {
        let mut next = None;
        let take = || {
            let mut state = self.state();
            let (sent, read) = state.sent.entry(chat.into()).or_default();
            next = sent.get(*read).cloned();
            *read += usize::from(next.is_some());
            next.is_some()
        };
        wait_until(
            || format!("a message to {chat}, after {:?}", self.sent(chat)),
            take,
        );
        next.unwrap()
    }

    /// All that `chat` has been sent, read or not.
    pub fn sent(&self, chat: &str) -> Vec<String> {
        let state = self.state();
        let sent = state.sent.get(chat).into_iter().flat_map(|(sent, _)| sent);
        sent.map(|message| message["text"].as_str().unwrap().into())
            .collect()
    }

    /// Of every request to send, posted or not.
    pub fn uuids(&self) -> Vec<String> {
        self.state().uuids.clone()
    }

    /// Answers the next request of a `step` with `response`, and does nothing else for it. The
    /// steps are `token`, `bot`, `endpoint`, `handshake`, `get` and `send`.
    pub fn fail(&self, step: &str, response: Response) {
        self.state()
            .faults
            .entry(step.into())
            .or_default()
            .push_back(response);
    }

    /// From now on, a request for the message `id` gives these texts, all from `sender`.
    pub fn store(&self, id: &str, sender: &str, texts: &[&str]) {
        let item = |text: &&str| {
            let body = json!({"content": json!({"text": text}).to_string()});
            json!({"msg_type": "text", "sender": {"id": sender}, "body": body})
        };
        self.state()
            .stored
            .insert(id.into(), texts.iter().map(item).collect());
    }

    /// From now on, a request for the message `id` gives a file, which can be downloaded by its key.
    pub fn store_file(&self, id: &str, key: &str, name: &str, bytes: &[u8]) {
        let body = json!({"content": json!({"file_key": key, "file_name": name}).to_string()});
        let mut state = self.state();
        state.stored.insert(
            id.into(),
            json!([{"msg_type": "file", "sender": {"id": "ou_someone"}, "body": body}]),
        );
        state.files.insert(key.into(), bytes.into());
    }

    pub fn file(&self, key: &str) -> Vec<u8> {
        self.state().files[key].clone()
    }

    pub fn count(&self, step: &str) -> usize {
        self.state().steps.iter().filter(|it| **it == step).count()
    }

    /// Posts the next message, but never finishes saying so.
    pub fn lose_an_answer(&self) {
        self.state().loses_an_answer = true;
    }

    pub fn revoke_the_token(&self) {
        self.state().tokens += 1;
    }

    pub fn give_tokens_that_last(&self, seconds: u64) {
        self.state().token_seconds = seconds;
    }

    /// Sends clients to a WebSocket at `address`, and no longer to its own.
    pub fn move_the_socket(&self, address: &str) {
        self.state().socket_address = address.into();
    }

    /// Asks the client, in a pong, to ping this often. Until then it is every two minutes.
    pub fn ask_for_pings_every(&self, seconds: f64) {
        self.order(Order::Send(socket::pong(json!({"PingInterval": seconds}))));
    }

    /// Those that have ended count too.
    pub fn wait_for_connections(&self, count: usize) {
        wait_until(
            || format!("connection {count}"),
            || self.state().connections.len() >= count,
        );
    }

    /// On each connection so far.
    pub fn pings(&self) -> Vec<usize> {
        self.state().connections.iter().map(|it| it.pings).collect()
    }

    /// The connection stays open, and nothing more comes over it. It is first told to ping often.
    pub fn go_quiet(&self) {
        self.order(Order::GoQuiet);
    }

    pub fn hang_up(&self) {
        self.order(Order::Close);
    }

    fn order(&self, order: Order) {
        wait_until(
            || "a connection".into(),
            || self.state().live_connection().is_some(),
        );
        self.state().live_connection().unwrap().take(order);
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Feishu {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let rejections = self.state().rejections.clone();
            assert!(rejections.is_empty(), "Feishu refused {rejections:?}");
        }
    }
}

impl State {
    /// Counts a request, and returns what the test wants it answered with, if anything.
    fn fault_in(&mut self, step: &'static str) -> Option<Response> {
        self.steps.push(step);
        self.faults.get_mut(step)?.pop_front()
    }
}
