//! A group's webhook on WeCom, DingTalk, Feishu, Slack or Discord. It also counts it against the
//! sender if a message would have mentioned someone.

use crate::server::serve;
use crate::{FormPart, HttpRequest, Response, Server, wait_until};
use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use ring::hmac;
use serde_json::{Value, json};
use std::collections::VecDeque;
use std::net::{Shutdown, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{SystemTime, UNIX_EPOCH};
use url::Url;

pub const KINDS: [&str; 5] = ["wecom", "dingtalk", "feishu", "slack", "discord"];
/// The secret part of every address.
pub const KEY: &str = "5f0c2a9e-fake-webhook-key";
/// What a [`Webhook::signed`] expects requests to be signed with.
pub const SECRET: &str = "SECfake-signing-secret";

enum Turn {
    Usual,
    Answer(Response),
    HangUp,
}

#[derive(Default)]
struct State {
    kind: String,
    is_signed: bool,
    /// How the next requests are treated.
    turns: VecDeque<Turn>,
    requests: usize,
    accepted: Vec<Value>,
    /// The file that WeCom has been given, and that no message has named yet.
    uploaded: Option<FormPart>,
    files: Vec<FormPart>,
    rejections: Vec<String>,
}

pub struct Webhook {
    server: Server,
    state: Arc<Mutex<State>>,
}

impl Webhook {
    /// `kind` is as in `channels.toml`.
    pub fn start(kind: &str) -> Self {
        assert!(KINDS.contains(&kind), "there is no {kind} webhook");
        let state = Arc::new(Mutex::new(State {
            kind: kind.into(),
            ..State::default()
        }));
        let theirs = state.clone();
        let server = Server::listen(move |stream| {
            serve(&stream, &|request| {
                theirs.lock().unwrap().answer(&request, &stream)
            })
        });
        Self { server, state }
    }

    pub fn signed(kind: &str) -> Self {
        let webhook = Self::start(kind);
        webhook.state().is_signed = true;
        webhook
    }

    pub fn url(&self) -> String {
        self.server.url(&self.state().path())
    }

    /// The text of each message that was accepted so far, as it was sent.
    pub fn texts(&self) -> Vec<String> {
        let state = self.state();
        state
            .accepted
            .iter()
            .map(|body| state.text_in(body).unwrap().into())
            .collect()
    }

    /// The same, once there are at least `count`.
    pub fn wait_for_texts(&self, count: usize) -> Vec<String> {
        let what = || format!("{count} posts, after {:?}", self.texts());
        wait_until(what, || self.texts().len() >= count);
        self.texts()
    }

    /// The name and the bytes of each file that was posted.
    pub fn files(&self) -> Vec<(String, Vec<u8>)> {
        self.state()
            .files
            .iter()
            .map(|file| (file.file_name.clone(), file.bytes.clone()))
            .collect()
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.state().accepted.clone()
    }

    /// Accepted or not.
    pub fn requests(&self) -> usize {
        self.state().requests
    }

    /// Treats the next request as usual. This and the next two can be chained into a script.
    pub fn then_accept(&self) -> &Self {
        self.state().turns.push_back(Turn::Usual);
        self
    }

    /// Answers the next request with `response`, and posts nothing for it.
    pub fn then_fail(&self, response: Response) -> &Self {
        self.state().turns.push_back(Turn::Answer(response));
        self
    }

    /// Posts the next message, and hangs up before saying so.
    pub fn then_hang_up(&self) -> &Self {
        self.state().turns.push_back(Turn::HangUp);
        self
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

impl Drop for Webhook {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            let rejections = self.state().rejections.clone();
            assert!(rejections.is_empty(), "the webhook refused {rejections:?}");
        }
    }
}

impl State {
    fn answer(&mut self, request: &HttpRequest, stream: &TcpStream) -> Response {
        self.requests += 1;
        match self.turns.pop_front() {
            Some(Turn::Answer(response)) => return response,
            Some(Turn::HangUp) => _ = stream.shutdown(Shutdown::Both),
            Some(Turn::Usual) | None => {}
        }
        let body = serde_json::from_slice(&request.body).unwrap_or_default();
        if let Some(answer) = self.take_file(request, &body) {
            return Response::new(200, "application/json", answer.to_string());
        }
        let problem = self.check(request, &body).err();
        match problem {
            Some(problem) => self.rejections.push(format!("{}: {problem}", self.kind)),
            None => self.accepted.push(body),
        }
        let answer =
            |status, body: Value| Response::new(status, "application/json", body.to_string());
        match (self.kind.as_str(), problem) {
            ("slack", None) => Response::new(200, "text/html", "ok"),
            ("slack", Some(problem)) => Response::new(400, "text/html", problem),
            ("discord", None) => answer(200, json!({"id": self.accepted.len().to_string()})),
            ("discord", Some(problem)) => answer(400, json!({"code": 50035, "message": problem})),
            ("feishu", None) => answer(200, json!({"code": 0, "msg": "success", "data": {}})),
            ("feishu", Some(problem)) => answer(200, json!({"code": 9499, "msg": problem})),
            (_, None) => answer(200, json!({"errcode": 0, "errmsg": "ok"})),
            (_, Some(problem)) => answer(200, json!({"errcode": 40035, "errmsg": problem})),
        }
    }

    /// `None` unless the request is a step of posting a file.
    fn take_file(&mut self, request: &HttpRequest, body: &Value) -> Option<Value> {
        if request.path == format!("/cgi-bin/webhook/upload_media?key={KEY}&type=file") {
            self.uploaded = Some(request.form_part("media")?);
            return Some(json!({"errcode": 0, "media_id": "media1"}));
        }
        let file = match self.kind.as_str() {
            "wecom" if *body == json!({"msgtype": "file", "file": {"media_id": "media1"}}) => {
                self.uploaded.take()
            }
            "discord" if request.path == format!("{}?wait=true", self.path()) => {
                request.form_part("files[0]")
            }
            _ => None,
        };
        self.files.push(file?);
        Some(json!({"errcode": 0, "id": "1"}))
    }

    fn check(&self, request: &HttpRequest, body: &Value) -> Result<(), &'static str> {
        let is_json = |it: &str| it.starts_with("application/json");
        let is_post =
            request.method == "POST" && request.header("content-type").is_some_and(is_json);
        let text = self.text_in(body).unwrap_or_default();
        let fits = match self.kind.as_str() {
            "wecom" => text.len() <= 2048,
            "slack" => text.chars().count() <= 40_000,
            "discord" => text.encode_utf16().count() <= 2000,
            _ => request.body.len() <= 20_000,
        };
        let waits = in_query(request, "wait") == "true";
        let rules = [
            (is_post, "it is not a POST of JSON"),
            (
                request.header("user-agent").is_some(),
                "it has no User-Agent",
            ),
            (
                request.path.starts_with(&self.path()),
                "there is no such webhook",
            ),
            (
                !self.is_signed || self.has_good_signature(request, body),
                "the signature is wrong",
            ),
            (!text.trim().is_empty(), "it has no text"),
            (fits, "it is too long"),
            (!self.would_mention(body, text), "it would mention someone"),
            (
                self.kind != "discord" || waits,
                "without ?wait=true, a loss would go unnoticed",
            ),
        ];
        rules
            .iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, problem)| Err(problem))
    }

    fn path(&self) -> String {
        match self.kind.as_str() {
            "wecom" => format!("/cgi-bin/webhook/send?key={KEY}"),
            "dingtalk" => format!("/robot/send?access_token={KEY}"),
            "feishu" => format!("/open-apis/bot/v2/hook/{KEY}"),
            "slack" => format!("/services/T0001/B0002/{KEY}"),
            _ => format!("/api/webhooks/1234/{KEY}"),
        }
    }

    fn text_in<'a>(&self, body: &'a Value) -> Option<&'a str> {
        match self.kind.as_str() {
            "feishu" => body["content"]["text"]
                .as_str()
                .filter(|_| body["msg_type"] == "text"),
            "slack" => body["text"].as_str(),
            "discord" => body["content"].as_str(),
            _ => body["text"]["content"]
                .as_str()
                .filter(|_| body["msgtype"] == "text"),
        }
    }

    fn would_mention(&self, body: &Value, text: &str) -> bool {
        let has = |pattern| Regex::new(pattern).unwrap().is_match(text);
        match self.kind.as_str() {
            "wecom" => has(r"<@|@all\b") || body["text"].get("mentioned_list").is_some(),
            "dingtalk" => body.get("at").is_some(),
            "feishu" => has(r"<at\s"),
            "slack" => has("<[!@#]"),
            _ => body["allowed_mentions"] != json!({"parse": []}),
        }
    }

    fn has_good_signature(&self, request: &HttpRequest, body: &Value) -> bool {
        let is_feishu = self.kind == "feishu";
        let field = |name: &str| match is_feishu {
            true => body[name].as_str().unwrap_or_default().to_owned(),
            false => in_query(request, name),
        };
        let time: u64 = field("timestamp").parse().unwrap_or_default();
        let seconds = if is_feishu { time } else { time / 1000 };
        let now = SystemTime::now()
            .duration_since(UNIX_EPOCH)
            .unwrap()
            .as_secs();
        let both = format!("{time}\n{SECRET}");
        let (key, message) = if is_feishu {
            (&*both, "")
        } else {
            (SECRET, &*both)
        };
        let key = hmac::Key::new(hmac::HMAC_SHA256, key.as_bytes());
        let sign = BASE64_STANDARD.decode(field("sign")).unwrap_or_default();
        now.abs_diff(seconds) < 3600 && hmac::verify(&key, message.as_bytes(), &sign).is_ok()
    }
}

fn in_query(request: &HttpRequest, name: &str) -> String {
    let url = Url::parse(&format!("http://localhost{}", request.path)).unwrap();
    url.query_pairs()
        .find(|(it, _)| it == name)
        .map(|(_, value)| value.into())
        .unwrap_or_default()
}
