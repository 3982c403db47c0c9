//! Feishu's ordinary requests.

use super::socket::SERVICE;
use super::{APP_ID, APP_SECRET, BOT_ID, State, TICKET, TOKEN, error};
use crate::{HttpRequest, Response};
use regex::regex;
use serde_json::{Value, json};

const MESSAGES: &str = "/open-apis/im/v1/messages";

impl State {
    pub(super) fn answer(&mut self, request: &HttpRequest) -> Response {
        // The official client sends no `content-type` for a token, so none is asked for.
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let step = match (request.method.as_str(), request.path.as_str()) {
            _ if request.header("user-agent").is_none() => {
                return self.refuse("it has no User-Agent");
            }
            ("POST", "/open-apis/auth/v3/tenant_access_token/internal") => "token",
            ("POST", "/callback/ws/endpoint") => "endpoint",
            ("GET", "/open-apis/bot/v3/info") => "bot",
            ("POST", path) if path.starts_with(MESSAGES) => "send",
            ("POST", "/open-apis/im/v1/files") => "upload",
            ("GET", path) if path.contains("/resources/") => "download",
            ("GET", path) if path.starts_with(MESSAGES) => "get",
            (method, path) => return self.refuse(&format!("there is no {method} {path}")),
        };
        self.uuids.extend(body["uuid"].as_str().map(str::to_owned));
        if let Some(fault) = self.fault_in(step) {
            return fault;
        }
        let good = format!("Bearer {TOKEN}-{}", self.tokens);
        match (step, request.header("authorization")) {
            ("token", _) => self.issue_token(&body),
            ("endpoint", _) => self.issue_ticket(&body),
            (_, None) => self.refuse("it has no token"),
            (_, Some(token)) if token != good => error(400, 99991663, "Invalid access token"),
            ("bot", _) => success(json!({"bot": {"app_name": "Bot", "open_id": BOT_ID}})),
            ("upload", _) => self
                .upload(request)
                .unwrap_or_else(|| self.refuse("the form lacks a field")),
            ("download", _) => self
                .download(request)
                .unwrap_or_else(|| error(400, 234003, "File not in msg.")),
            ("get", _) => match self.stored.get(&request.path[MESSAGES.len() + 1..]) {
                Some(items) => success(json!({"data": {"items": items}})),
                None => error(400, 230110, "The message has been deleted."),
            },
            _ => self
                .send(request, &body)
                .unwrap_or_else(|problem| self.refuse(problem)),
        }
    }

    fn upload(&mut self, request: &HttpRequest) -> Option<Response> {
        request
            .form_part("file_type")
            .filter(|kind| kind.bytes == b"stream")?;
        let key = format!(
            "[file] {}",
            String::from_utf8(request.form_part("file_name")?.bytes).ok()?
        );
        self.files
            .insert(key.clone(), request.form_part("file")?.bytes);
        Some(success(json!({"data": {"file_key": key}})))
    }

    /// A key begins with `file` or `img`, and the request must give the type that goes with it.
    fn download(&self, request: &HttpRequest) -> Option<Response> {
        let path = regex!(
            r"^/open-apis/im/v1/messages/\w+/resources/(?:(file\w+)\?type=file|(img\w+)\?type=image)$"
        );
        let (_, [key]) = path.captures(&request.path)?.extract();
        Some(Response::new(
            200,
            "application/octet-stream",
            self.files.get(key)?.clone(),
        ))
    }

    fn issue_token(&mut self, body: &Value) -> Response {
        if body["app_id"] != APP_ID || body["app_secret"] != APP_SECRET {
            return error(200, 10014, "app secret invalid");
        }
        self.tokens += 1;
        let token = format!("{TOKEN}-{}", self.tokens);
        success(json!({"tenant_access_token": token, "expire": self.token_seconds}))
    }

    fn issue_ticket(&mut self, body: &Value) -> Response {
        if body["AppID"] != APP_ID || body["AppSecret"] != APP_SECRET {
            return error(200, 1000040345, "app_id or app_secret is invalid");
        }
        let ticket = format!("{TICKET}-{}", self.steps.len());
        let query = format!("device_id=1&service_id={SERVICE}&ticket={ticket}");
        self.tickets.push(ticket);
        let config = json!({"PingInterval": 120, "ReconnectInterval": 120, "ReconnectNonce": 30, "ReconnectCount": -1});
        let url = format!("ws://{}/ws/v2?{query}", self.socket_address);
        success(json!({"data": {"URL": url, "ClientConfig": config}}))
    }

    fn send(&mut self, request: &HttpRequest, body: &Value) -> Result<Response, &'static str> {
        let path = &request.path[MESSAGES.len()..];
        let replied_to = path
            .strip_prefix('/')
            .and_then(|it| it.strip_suffix("/reply"));
        let chat = match replied_to {
            Some(message) => self.chats.get(message),
            None if path == "?receive_id_type=chat_id" => {
                self.chats.values().find(|it| body["receive_id"] == **it)
            }
            None => None,
        };
        let chat = chat.ok_or("there is no such chat or message")?.clone();
        let content = body["content"]
            .as_str()
            .ok_or("`content` is not a string")?;
        let content: Value = serde_json::from_str(content).or(Err("`content` is not JSON"))?;
        let text = content["text"]
            .as_str()
            .filter(|_| body["msg_type"] == "text");
        let file = content["file_key"]
            .as_str()
            .filter(|key| body["msg_type"] == "file" && self.files.contains_key(*key));
        let text = text
            .or(file)
            .filter(|it| !it.trim().is_empty())
            .ok_or("it has no text")?;
        if request.body.len() > 150_000 {
            return Err("it is too long");
        }
        if regex!(r"<at\s|<[bisu]>.*</[bisu]>|\[.*\]\(https?:").is_match(text) {
            return Err("it would be read as markup");
        }
        let uuid = body["uuid"]
            .as_str()
            .filter(|it| (1..=50).contains(&it.len()));
        let uuid = uuid.ok_or("it has no uuid of up to 50 characters")?;

        let is_repeat = self
            .sent
            .values()
            .flat_map(|(sent, _)| sent)
            .any(|it| it["uuid"] == uuid);
        if !is_repeat {
            let thread = replied_to.filter(|_| body["reply_in_thread"] == true);
            let message = json!({"text": text, "uuid": uuid, "thread": thread});
            self.sent.entry(chat).or_default().0.push(message);
        }
        let response = success(json!({"data": {"message_id": format!("om_{uuid}")}}));
        Ok(if std::mem::take(&mut self.loses_an_answer) {
            response.stalling()
        } else {
            response
        })
    }

    fn refuse(&mut self, problem: &str) -> Response {
        self.rejections.push(problem.into());
        error(400, 230001, problem)
    }
}

fn success(mut body: Value) -> Response {
    (body["code"], body["msg"]) = (0.into(), "ok".into());
    Response::new(200, "application/json", body.to_string())
}
