//! Answers a bot's requests.

use super::{BOT, OTHER_BOT, OTHER_TOKEN, Shared, State, TOKEN, error};
use crate::{HttpRequest, Response};
use serde_json::{Value, json};
use std::collections::{HashMap, VecDeque};
use std::sync::MutexGuard;
use std::time::Duration;

/// Of an event's 65,536 bytes, the server needs some for itself.
const MAX_CONTENT_BYTES: usize = 64_000;

type Query = HashMap<String, String>;
/// An `Err` is a mistake of the bot's, and fails the test.
type Answer = Result<Response, &'static str>;

impl Shared {
    pub(super) fn answer(&self, request: &HttpRequest) -> Response {
        let user = match request
            .header("authorization")
            .and_then(|it| it.strip_prefix("Bearer "))
        {
            Some(TOKEN) => BOT,
            Some(OTHER_TOKEN) => OTHER_BOT,
            _ => return error(401, "M_UNKNOWN_TOKEN", "Invalid access token passed."),
        };
        let (path, query) = request.path.split_once('?').unwrap_or((&request.path, ""));
        if let Some(response) = self.state.lock().unwrap().media(path, request) {
            return response;
        }
        let Some(path) = path.strip_prefix("/_matrix/client/v3/") else {
            return Response::new(404, "text/html", "<h1>No Such Resource</h1>");
        };
        let query: Query = url::form_urlencoded::parse(query.as_bytes())
            .into_owned()
            .collect();
        let parts: Vec<String> = path.split('/').map(unescaped).collect();
        let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();

        let name = match parts[..] {
            ["rooms", room, what, ..] | [what @ "join", room] => format!("{what} {room}"),
            _ => parts[parts.len() - 1].into(),
        };
        let mut state = self.state.lock().unwrap();
        state.calls.push((name.clone(), path.into()));
        if let Some(fault) = state.faults.get_mut(&name).and_then(VecDeque::pop_front) {
            return fault;
        }
        let answer = match (request.method.as_str(), &parts[..]) {
            _ if request.header("user-agent").is_none() => Err("It has no User-Agent"),
            ("GET", ["sync"]) => return self.sync(state, user, &query),
            ("GET", ["account", "whoami"]) => Ok(success(json!({"user_id": user}))),
            ("POST", ["join", room]) if body.is_object() => Ok(state.join(room, user)),
            ("GET", ["rooms", room, "members"]) => state.members(room, &query),
            (_, ["rooms", room, ..]) if state.membership(room, user) != "join" => Ok(error(
                403,
                "M_FORBIDDEN",
                &format!("User {user} not in room {room}"),
            )),
            ("GET", ["rooms", room, "messages"]) => state.page(room, &query),
            ("GET", ["rooms", room, "event", id]) => Ok(state.event(room, id)),
            ("PUT", ["rooms", room, "send", "m.room.message", _]) => {
                state.send(room, user, body, format!("{user} {path}"))
            }
            ("PUT", ["rooms", _, "typing", who]) if *who == user && body["typing"] == true => {
                Ok(success(json!({})))
            }
            _ => Err("Unrecognized request"),
        };
        self.changed.notify_all();
        answer.unwrap_or_else(|problem| {
            state.rejections.push(format!("{path}: {problem}"));
            error(400, "M_UNKNOWN", problem)
        })
    }

    fn sync(&self, state: MutexGuard<State>, user: &str, query: &Query) -> Response {
        let since = place(query, "since");
        if since.is_none() && query.contains_key("since") {
            return error(400, "M_UNKNOWN", "Invalid stream token");
        }
        let since = since.map(|since| since.min(state.history.end()));
        let news = |state: &State| state.history.news(user, since, &filter(query)["room"]);
        let wait = Duration::from_millis(query.get("timeout").map_or(0, |it| it.parse().unwrap()));
        let is_quiet = |state: &mut State| since.is_some() && news(state).is_null();
        let (state, _) = self
            .changed
            .wait_timeout_while(state, wait, is_quiet)
            .unwrap();
        let mut answer = json!({"next_batch": format!("s{}", state.history.end())});
        if !news(&state).is_null() {
            answer["rooms"] = news(&state);
        }
        success(answer)
    }
}

impl State {
    pub(super) fn store_file(&mut self, bytes: &[u8]) -> String {
        let address = format!("mxc://example.org/file{}", self.files.len());
        self.files.insert(address.clone(), bytes.into());
        address
    }

    /// Answers an upload or a download, and nothing else.
    fn media(&mut self, path: &str, request: &HttpRequest) -> Option<Response> {
        if path == "/_matrix/media/v3/upload" && request.method == "POST" {
            return Some(success(
                json!({"content_uri": self.store_file(&request.body)}),
            ));
        }
        let name = path.strip_prefix("/_matrix/client/v1/media/download/")?;
        if let Some(fault) = self
            .faults
            .get_mut("download")
            .and_then(VecDeque::pop_front)
        {
            return Some(fault);
        }
        Some(match self.files.get(&format!("mxc://{name}")) {
            Some(bytes) => Response::new(200, "application/octet-stream", bytes.clone()),
            None => error(404, "M_NOT_FOUND", "Not found"),
        })
    }

    fn membership(&self, room: &str, user: &str) -> &str {
        self.history.membership(room, user, self.history.end())
    }

    fn join(&mut self, room: &str, user: &str) -> Response {
        match self.membership(room, user) {
            "invite" => self.history.set_membership(room, user, user, "join"),
            "join" => {}
            _ => return error(403, "M_FORBIDDEN", "You are not invited to this room."),
        }
        success(json!({"room_id": room}))
    }

    fn members(&self, room: &str, query: &Query) -> Answer {
        let at = match query.contains_key("at") {
            true => place(query, "at").ok_or("Invalid stream token")?,
            false => self.history.end(),
        };
        let unwanted = query.get("not_membership").map_or("", String::as_str);
        let members = self.history.members(room, at).into_values();
        let members = members.filter(|event| event["content"]["membership"] != unwanted);
        Ok(success(json!({"chunk": Vec::from_iter(members)})))
    }

    fn page(&self, room: &str, query: &Query) -> Answer {
        if query.get("dir").is_none_or(|direction| direction != "b") {
            return Err("this fake only goes backwards");
        }
        let from = place(query, "from").ok_or("'from' parameter is invalid")?;
        let limit = query.get("limit").map_or(10, |it| it.parse().unwrap());
        let places = place(query, "to").unwrap_or(0)..from;
        Ok(success(self.history.page(
            room,
            places,
            limit,
            &filter(query),
        )))
    }

    fn event(&self, room: &str, id: &str) -> Response {
        let event = self.history.find(room, id).cloned();
        event.map_or_else(|| error(404, "M_NOT_FOUND", "Event not found."), success)
    }

    fn send(&mut self, room: &str, user: &str, content: Value, transaction: String) -> Answer {
        if let Some(id) = self.transactions.get(&transaction) {
            return Ok(success(json!({"event_id": id})));
        }
        if content.to_string().len() > MAX_CONTENT_BYTES {
            return Err("event too large");
        }
        let is_file = content["url"]
            .as_str()
            .is_some_and(|url| self.files.contains_key(url));
        let kinds: &[&str] = if is_file {
            &["m.file", "m.image"]
        } else {
            &["m.notice"]
        };
        if kinds.iter().all(|kind| content["msgtype"] != *kind) || !content["body"].is_string() {
            return Err("a bot sends an m.notice, or a file that it has uploaded, with a body");
        }
        if content["m.mentions"] != json!({}) || content.get("formatted_body").is_some() {
            return Err("this fake takes no markup, and wants to be told that nobody is mentioned");
        }
        let related = content["m.relates_to"]["event_id"].as_str();
        if related.is_some_and(|id| self.history.find(room, id).is_none()) {
            return Err("Can't send relation to unknown event");
        }
        let id = self.history.add(
            room,
            user,
            json!({"type": "m.room.message", "content": content}),
        );
        self.transactions.insert(transaction, id.clone());
        if std::mem::take(&mut self.loses_next_answer) {
            return Ok(Response::new(200, "application/json", "").stalling());
        }
        Ok(success(json!({"event_id": id})))
    }
}

/// The place in the history that a cursor in the query stands for.
fn place(query: &Query, name: &str) -> Option<usize> {
    query.get(name)?.strip_prefix('s')?.parse().ok()
}

fn filter(query: &Query) -> Value {
    query
        .get("filter")
        .map_or(Value::Null, |it| serde_json::from_str(it).unwrap())
}

/// A part of a path is escaped as a form's value is, except that `+` and `&` stand for themselves.
fn unescaped(part: &str) -> String {
    let field = format!("={}", part.replace('+', "%2B").replace('&', "%26"));
    url::form_urlencoded::parse(field.as_bytes())
        .map(|(_, value)| value)
        .collect()
}

fn success(body: Value) -> Response {
    Response::new(200, "application/json", body.to_string())
}
