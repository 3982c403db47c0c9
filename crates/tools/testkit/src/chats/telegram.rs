//! Telegram's Bot API, as far as a bot that polls and sends text and files needs it.

use crate::{HttpRequest, Response, Server, wait_until};
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Condvar, Mutex, MutexGuard};
use std::time::Duration;

pub const TOKEN: &str = "4242:AAfake-telegram-token";
pub const BOT_ID: i64 = 4242;

#[derive(Default)]
struct State {
    /// Those that have not been acknowledged.
    updates: VecDeque<Value>,
    last_update: i64,
    polls: usize,
    /// By chat: each `sendMessage`, and how many of them the test has read.
    sent: HashMap<i64, (Vec<Value>, usize)>,
    /// By id: those that people have sent, and those that the bot has.
    files: HashMap<String, Vec<u8>>,
    /// By method.
    faults: HashMap<String, VecDeque<Response>>,
    /// Every request's method, in order.
    calls: Vec<String>,
    rejections: Vec<String>,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

pub struct Telegram {
    server: Server,
    shared: Arc<Shared>,
}

/// A text in `user`'s direct chat with the bot.
pub fn direct(user: i64, text: &str) -> Value {
    let from = json!({"id": user, "is_bot": false, "first_name": format!("User {user}")});
    json!({"from": from, "chat": {"id": user, "type": "private"}, "date": 0, "text": text})
}

pub fn in_group(group: i64, user: i64, text: &str) -> Value {
    let mut message = direct(user, text);
    message["chat"] = json!({"id": group, "type": "supergroup"});
    message
}

pub fn error(code: u16, description: &str, parameters: Value) -> Response {
    let body = json!({"ok": false, "error_code": code, "description": description, "parameters": parameters});
    Response::new(code, "application/json", body.to_string())
}

impl Telegram {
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

    /// `user` writes to the bot.
    pub fn say(&self, user: i64, text: &str) -> &Self {
        self.deliver("message", direct(user, text));
        self
    }

    /// `kind` is `message`, `edited_message` or the like. Returns the whole update.
    pub fn deliver(&self, kind: &str, mut message: Value) -> Value {
        let mut state = self.state();
        state.last_update += 1;
        message["message_id"] = state.last_update.into();
        let update = json!({"update_id": state.last_update, kind: message});
        state.updates.push_back(update.clone());
        self.shared.changed.notify_all();
        update
    }

    /// From now on, the file with this `id` can be downloaded.
    pub fn store_file(&self, id: &str, bytes: &[u8]) {
        self.state().files.insert(id.into(), bytes.into());
    }

    /// The bytes of the document that the bot has sent under this name. As a message, its text is
    /// `[file] NAME`.
    pub fn sent_file(&self, name: &str) -> Vec<u8> {
        self.state().files[name].clone()
    }

    /// As if the acknowledgement of `update` had never arrived.
    pub fn deliver_again(&self, update: &Value) {
        self.state().updates.push_front(update.clone());
        self.shared.changed.notify_all();
    }

    pub fn wait_until_acknowledged(&self) {
        wait_until(
            || "the acknowledgement".into(),
            || self.state().updates.is_empty(),
        );
    }

    /// Waits for the next message to `chat` that the test has not read, and returns its text.
    pub fn reply(&self, chat: i64) -> String {
        self.whole_reply(chat)["text"].as_str().unwrap().into()
    }

    /// The same, with all its fields.
    pub fn whole_reply(&self, chat: i64) -> Value {
        let mut next = None;
        let take = || {
            let mut state = self.state();
            let (sent, read) = state.sent.entry(chat).or_default();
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
    pub fn sent(&self, chat: i64) -> Vec<String> {
        let state = self.state();
        let sent = state.sent.get(&chat).into_iter().flat_map(|(sent, _)| sent);
        sent.map(|message| message["text"].as_str().unwrap().into())
            .collect()
    }

    /// Answers the next call of `method` with `response`, and does nothing else for it.
    pub fn fail(&self, method: &str, response: Response) {
        self.state()
            .faults
            .entry(method.into())
            .or_default()
            .push_back(response);
    }

    pub fn count(&self, method: &str) -> usize {
        self.state().calls.iter().filter(|it| *it == method).count()
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.shared.state.lock().unwrap()
    }
}

impl Drop for Telegram {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let rejections = self.state().rejections.clone();
            assert!(rejections.is_empty(), "Telegram refused {rejections:?}");
        }
    }
}

impl Shared {
    fn answer(&self, request: &HttpRequest) -> Response {
        if let Some(id) = request
            .path
            .strip_prefix(&format!("/file/bot{TOKEN}/documents/"))
        {
            return Response::new(
                200,
                "application/octet-stream",
                self.state.lock().unwrap().files[id].clone(),
            );
        }
        let Some(method) = request.path.strip_prefix(&format!("/bot{TOKEN}/")) else {
            return error(401, "Unauthorized", json!({}));
        };
        let arguments = arguments_of(request);
        let mut state = self.state.lock().unwrap();
        state.calls.push(method.into());
        if let Some(fault) = state.faults.get_mut(method).and_then(VecDeque::pop_front) {
            return fault;
        }
        let result = match method {
            _ if request.header("user-agent").is_none() => Err("it has no User-Agent"),
            "getMe" => Ok(
                json!({"id": BOT_ID, "is_bot": true, "first_name": "Bot", "username": "Course_bot"}),
            ),
            "getUpdates" => return self.poll(&arguments, state),
            "sendMessage" => state.send(arguments),
            "sendDocument" => state.send_document(request),
            "getFile" => match arguments["file_id"]
                .as_str()
                .filter(|id| state.files.contains_key(*id))
            {
                Some(id) => Ok(json!({"file_id": id, "file_path": format!("documents/{id}")})),
                None => return error(400, "Bad Request: invalid file_id", json!({})),
            },
            "sendChatAction" if arguments["action"] == "typing" => Ok(json!(true)),
            _ => Err("method not found"),
        };
        result.map_or_else(
            |problem| {
                state.rejections.push(format!("{method}: {problem}"));
                error(400, &format!("Bad Request: {problem}"), json!({}))
            },
            success,
        )
    }

    fn poll(&self, arguments: &Value, mut state: MutexGuard<State>) -> Response {
        let offset = arguments["offset"].as_i64().unwrap_or(0);
        state
            .updates
            .retain(|update| update["update_id"].as_i64() >= Some(offset));
        state.polls += 1;
        let this_poll = state.polls;
        let seconds = arguments["timeout"].as_u64().unwrap_or(0);
        self.changed.notify_all();
        let is_quiet = |state: &mut State| state.updates.is_empty() && state.polls == this_poll;
        let patience = Duration::from_secs(seconds.min(50));
        let (state, _) = self
            .changed
            .wait_timeout_while(state, patience, is_quiet)
            .unwrap();
        if state.polls != this_poll {
            return error(
                409,
                "Conflict: terminated by other getUpdates request",
                json!({}),
            );
        }
        success(state.updates.iter().take(100).cloned().collect())
    }
}

impl State {
    fn send_document(&mut self, request: &HttpRequest) -> Result<Value, &'static str> {
        let number = |field| serde_json::from_slice::<i64>(&request.form_part(field)?.bytes).ok();
        let file = request
            .form_part("document")
            .filter(|file| !file.bytes.is_empty());
        let file = file.ok_or("there is no document in the request")?;
        let text = format!("[file] {}", file.file_name);
        self.files.insert(file.file_name, file.bytes);
        self.send(json!({"chat_id": number("chat_id"), "message_thread_id": number("message_thread_id"), "text": text}))
    }

    fn send(&mut self, message: Value) -> Result<Value, &'static str> {
        let chat = message["chat_id"]
            .as_i64()
            .filter(|id| *id != 0)
            .ok_or("chat not found")?;
        let text = message["text"].as_str().unwrap_or_default();
        if text.trim().is_empty() {
            return Err("message text is empty");
        }
        if text.encode_utf16().count() > 4096 {
            return Err("message is too long");
        }
        if message.get("parse_mode").is_some() {
            return Err("this fake takes no markup");
        }
        let sent = &mut self.sent.entry(chat).or_default().0;
        sent.push(message.clone());
        let chat = json!({"id": chat, "type": if chat > 0 { "private" } else { "supergroup" }});
        Ok(json!({"message_id": sent.len(), "date": 0, "chat": chat, "text": text}))
    }
}

/// Telegram takes JSON and forms alike.
fn arguments_of(request: &HttpRequest) -> Value {
    if request
        .header("content-type")
        .is_some_and(|it| it.starts_with("application/json"))
    {
        return serde_json::from_slice(&request.body).unwrap_or_default();
    }
    let fields = url::form_urlencoded::parse(&request.body).map(|(name, text)| {
        let value = serde_json::from_str(&text).ok().filter(|_| name != "text");
        (
            name.into_owned(),
            value.unwrap_or_else(|| Value::from(text)),
        )
    });
    Value::Object(fields.collect())
}

fn success(result: Value) -> Response {
    Response::new(
        200,
        "application/json",
        json!({"ok": true, "result": result}).to_string(),
    )
}
