//! Not a fake, since the browser chat is the gateway's own: this does what its page does, over HTTP.

use crate::{Response, Running, wait_until};
use regex::regex;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

pub struct Browser {
    /// Such as `127.0.0.1:8600`.
    pub host: String,
    pub token: String,
    /// By chat and kind, how many entries the test has read.
    read: RefCell<HashMap<(String, String), usize>>,
}

impl Browser {
    /// Follows the link that `gateway` has printed.
    pub fn of(gateway: &Running) -> Self {
        let line = regex!(r"browser: chat at http://(127\.0\.0\.1:\d+)/\?token=(\w+)\s");
        let log = || gateway.stderr_so_far();
        wait_until(
            || format!("the link in:\n{}", log()),
            || line.is_match(&log()),
        );
        let log = log();
        let link = line.captures(&log).unwrap();
        Self {
            host: link[1].into(),
            token: link[2].into(),
            read: RefCell::default(),
        }
    }

    pub fn link(&self) -> String {
        format!("http://{}/?token={}", self.host, self.token)
    }

    /// Sends a new message, and returns once it is acknowledged.
    #[track_caller]
    pub fn say(&self, chat: &str, text: &str) -> &Self {
        static SENT: AtomicUsize = AtomicUsize::new(0);
        let id = format!("m{}", SENT.fetch_add(1, Ordering::Relaxed));
        json_of(self.post(chat, &id, text));
        self
    }

    pub fn post(&self, chat: &str, id: &str, text: &str) -> Response {
        let body = json!({"id": id, "text": text}).to_string();
        self.request("POST", &format!("/chats/{chat}?"), &body)
    }

    /// What a tab is given when it opens `chat`.
    pub fn news(&self, chat: &str) -> Value {
        json_of(self.request("GET", &format!("/chats/{chat}?"), ""))
    }

    /// Waits, as a tab does, until the news is as wanted. Returns that news.
    pub fn wait_for(&self, chat: &str, is_wanted: impl Fn(&Value) -> bool) -> Value {
        let mut news = self.news(chat);
        while !is_wanted(&news) {
            let target = format!(
                "/chats/{chat}?version={}&token={}",
                news["version"], self.token
            );
            let newer = self.exchange(&self.head("GET", &target, 0), "");
            news = json_of(newer.unwrap_or_else(|| panic!("nothing more came after {news:#}")));
        }
        news
    }

    /// Waits for the next reply in `chat` that the test has not read, and returns all its text.
    pub fn reply(&self, chat: &str) -> String {
        let reply = self.next(chat, "reply");
        let list = |field: &str| reply[field].as_array().cloned().unwrap_or_default();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let diffs = list("diffs").into_iter().map(|diff| text(&diff));
        let rows = list("rows")
            .into_iter()
            .map(|row| format!("{}  {}\n", text(&row[0]), text(&row[1])));
        diffs.chain(rows).chain([text(&reply["text"])]).collect()
    }

    /// The same for the whole of an entry of any kind, such as `question`.
    pub fn next(&self, chat: &str, kind: &str) -> Value {
        let mut read = self.read.borrow_mut();
        let count = read.entry((chat.into(), kind.into())).or_default();
        let news = self.wait_for(chat, |news| entries(news, kind).len() > *count);
        *count += 1;
        entries(&news, kind)[*count - 1].clone()
    }

    /// The token is added to `target`, which must end in `?` or `&`.
    pub fn request(&self, method: &str, target: &str, body: &str) -> Response {
        let head = self.head(method, &format!("{target}token={}", self.token), body.len());
        self.exchange(&head, body).expect("an answer")
    }

    /// A request's first lines, for a test to spoil.
    pub fn head(&self, method: &str, target: &str, length: usize) -> String {
        let host = &self.host;
        format!(
            "{method} {target} HTTP/1.1\r\nhost: {host}\r\norigin: http://{host}\r\n\
             content-length: {length}\r\nconnection: close\r\n\r\n"
        )
    }

    /// `None` if no answer comes.
    pub fn exchange(&self, head: &str, body: &str) -> Option<Response> {
        let mut stream = TcpStream::connect(&self.host).expect("the gateway's port");
        stream
            .set_read_timeout(Some(Duration::from_secs(30)))
            .unwrap();
        // A refusal may close the connection before all of the request is written or read.
        _ = stream.write_all(format!("{head}{body}").as_bytes());
        let mut bytes = Vec::new();
        _ = stream.read_to_end(&mut bytes);
        let (head, body) = str::from_utf8(&bytes).ok()?.split_once("\r\n\r\n")?;
        let status = head.split(' ').nth(1)?.parse().ok()?;
        let headers = head.lines().filter_map(|line| line.split_once(": "));
        let headers = headers
            .map(|(name, value)| (name.into(), value.into()))
            .collect();
        Some(Response {
            status,
            headers,
            body: body.into(),
            stalls: false,
        })
    }
}

/// Those of one kind.
pub fn entries<'a>(news: &'a Value, kind: &str) -> Vec<&'a Value> {
    news["entries"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|entry| entry["kind"] == kind)
        .collect()
}

#[track_caller]
fn json_of(response: Response) -> Value {
    assert_eq!(
        response.status,
        200,
        "{}",
        String::from_utf8_lossy(&response.body)
    );
    serde_json::from_slice(&response.body).unwrap()
}
