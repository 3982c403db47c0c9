//! The requests that we make of a Matrix server, and what its refusals mean.

use super::{Batch, POLL, is_id, list};
use crate::http;
use crate::platform::Failure;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use std::time::Duration;
use text::one_line;
use url::Url;

/// The events that we have a use for.
const TYPES: [&str; 5] = [
    "m.room.message",
    "m.sticker",
    "m.room.member",
    "m.room.encryption",
    "m.room.encrypted",
];

pub struct Api {
    client: reqwest::Client,
    server: Url,
    token: String,
}

/// Some of a room's events, the newest first.
pub struct Page {
    pub events: Vec<Value>,
    /// Where the page before it begins, if there may be one.
    pub earlier: Option<String>,
}

impl Api {
    pub fn new(server: &Url, token: &str) -> anyhow::Result<Self> {
        Ok(Self {
            client: http::client_for(server)?,
            server: server.clone(),
            token: token.into(),
        })
    }

    /// The address without any password that it has.
    pub fn server(&self) -> String {
        self.server.origin().ascii_serialization() + self.server.path().trim_end_matches('/')
    }

    pub async fn who_am_i(&self) -> Result<String, Failure> {
        let problem = match call(self.get(&["account", "whoami"], &[])).await {
            Ok(answer) => match answer["user_id"].as_str().filter(|id| is_id('@', id)) {
                Some(id) => return Ok(id.into()),
                None => "the server did not say who we are".into(),
            },
            Err(Failure::Refused(problem)) => problem,
            Err(for_now) => return Err(for_now),
        };
        let cure = "Check that `url` under [matrix] is the homeserver's address";
        Err(Failure::ForNow(format!("{problem}. {cure}"), None))
    }

    /// It is `Refused` only if the server can make nothing of the request, such as of `since`.
    pub async fn sync(&self, since: Option<&str>, wait: Duration) -> Result<Batch, Failure> {
        let nothing = json!({"types": []});
        let mut filter = json!({"presence": nothing, "account_data": nothing, "room": {
            "ephemeral": nothing,
            "account_data": nothing,
            "state": {"types": ["m.room.encryption"]},
            "timeline": {"types": TYPES},
        }});
        if since.is_none() {
            filter["room"]["timeline"]["limit"] = 1.into(); // none of it will be read
        }
        let filter = filter.to_string();
        let timeout = wait.as_millis().to_string();
        let mut query = vec![("filter", filter.as_str()), ("timeout", &timeout)];
        query.extend(since.map(|since| ("since", since)));
        let answer = http::exchange(self.get(&["sync"], &query).timeout(POLL * 2)).await?;
        let is_bad_request = answer.status == 400 && answer.body["errcode"].is_string();
        let mut answer = body_of(answer).map_err(|failure| match failure {
            // Such as a proxy's 404 while the server restarts, which must not cost us the cursor.
            Failure::Refused(problem) if !is_bad_request => Failure::ForNow(problem, None),
            failure => failure,
        })?;
        let next = answer["next_batch"]
            .as_str()
            .ok_or_else(|| lacking("next_batch"))?
            .to_owned();
        Ok(Batch {
            since: since.map(Into::into),
            next,
            rooms: answer["rooms"].take(),
        })
    }

    /// Goes back in time `from` one cursor, and no further than `to` another.
    pub async fn page(&self, room: &str, from: &str, to: Option<&str>) -> Result<Page, Failure> {
        let filter = json!({"types": TYPES}).to_string();
        let mut query = vec![
            ("dir", "b"),
            ("limit", "100"),
            ("from", from),
            ("filter", &filter),
        ];
        query.extend(to.map(|to| ("to", to)));
        let answer = call(self.get(&["rooms", room, "messages"], &query)).await?;
        let earlier = answer["end"]
            .as_str()
            .filter(|end| *end != from)
            .map(Into::into);
        Ok(Page {
            events: list(&answer["chunk"]).to_vec(),
            earlier,
        })
    }

    /// An `m.room.member` event for each member, as things stood `at` a cursor, or else now.
    pub async fn members(&self, room: &str, at: Option<&str>) -> Result<Vec<Value>, Failure> {
        let mut query = vec![("not_membership", "leave")];
        query.extend(at.map(|at| ("at", at)));
        match call(self.get(&["rooms", room, "members"], &query)).await?["chunk"].take() {
            Value::Array(events) => Ok(events),
            _ => Err(lacking("chunk")),
        }
    }

    pub async fn event(&self, room: &str, id: &str) -> Result<Value, Failure> {
        call(self.get(&["rooms", room, "event", id], &[])).await
    }

    pub async fn join(&self, room: &str) -> Result<(), Failure> {
        self.write(Method::POST, &["join", room], &json!({})).await
    }

    /// The server drops a message whose `key` it has seen before.
    pub async fn send(
        &self,
        room: &str,
        thread: Option<&str>,
        text: &str,
        key: &str,
    ) -> Result<(), Failure> {
        // No bot answers a notice.
        self.send_content(
            room,
            thread,
            json!({"msgtype": "m.notice", "body": text}),
            key,
        )
        .await
    }

    pub async fn send_content(
        &self,
        room: &str,
        thread: Option<&str>,
        mut content: Value,
        key: &str,
    ) -> Result<(), Failure> {
        // Without this, an `@room` in the text would ping everyone.
        content["m.mentions"] = json!({});
        if let Some(root) = thread {
            // An app that knows nothing of threads shows this as a reply to the thread's start.
            content["m.relates_to"] = json!({
                "rel_type": "m.thread",
                "event_id": root,
                "is_falling_back": true,
                "m.in_reply_to": {"event_id": root},
            });
        }
        self.write(
            Method::PUT,
            &["rooms", room, "send", "m.room.message", key],
            &content,
        )
        .await
    }

    pub async fn show_typing(&self, room: &str, user: &str) -> Result<(), Failure> {
        let typing = json!({"typing": true, "timeout": 5000});
        self.write(Method::PUT, &["rooms", room, "typing", user], &typing)
            .await
    }

    fn get(&self, path: &[&str], query: &[(&str, &str)]) -> RequestBuilder {
        let mut url = self.url(path);
        for (name, value) in query {
            url.query_pairs_mut().append_pair(name, value);
        }
        self.client.get(url).bearer_auth(&self.token)
    }

    async fn write(&self, method: Method, path: &[&str], body: &Value) -> Result<(), Failure> {
        let request = self
            .client
            .request(method, self.url(path))
            .bearer_auth(&self.token);
        call(http::with_json(request, body)).await?;
        Ok(())
    }

    /// Each part of `path` is escaped, since an id may hold a `/` or a `?`.
    fn url(&self, path: &[&str]) -> Url {
        self.url_in(["client", "v3"], path)
    }

    /// A request to another of the server's `api`s, such as `["media", "v3"]`.
    pub fn request(&self, method: Method, api: [&str; 2], path: &[&str]) -> RequestBuilder {
        self.client
            .request(method, self.url_in(api, path))
            .bearer_auth(&self.token)
    }

    fn url_in(&self, api: [&str; 2], path: &[&str]) -> Url {
        let mut url = self.server.clone();
        if let Ok(mut parts) = url.path_segments_mut() {
            parts
                .pop_if_empty()
                .push("_matrix")
                .extend(api)
                .extend(path);
        }
        url
    }
}

pub async fn call(request: RequestBuilder) -> Result<Value, Failure> {
    body_of(http::exchange(request).await?)
}

/// It is always a JSON object.
fn body_of(answer: http::Answer) -> Result<Value, Failure> {
    if answer.status == 200 && answer.body.is_object() {
        Ok(answer.body)
    } else {
        Err(why(&answer))
    }
}

pub fn why(answer: &http::Answer) -> Failure {
    let code = answer.body["errcode"].as_str();
    let error = answer.body["error"]
        .as_str()
        .unwrap_or("the server gave no reason");
    let problem = one_line(&format!("{error} ({})", code.unwrap_or("HTTP 401")), 200);
    if answer.status == 401 {
        // A reply can wait until the token has been put right.
        let cure = "Check MATRIX_TOKEN. One that was copied from an app such as Element can \
            expire within hours. One from POST /_matrix/client/v3/login lasts until it is logged \
            out: lessons/reference/gateway.md has the command";
        return Failure::ForNow(format!("{problem}. {cure}"), None);
    }
    if code.is_none() {
        return answer.failure();
    }
    let wait = answer.body["retry_after_ms"]
        .as_u64()
        .map(Duration::from_millis);
    match answer.status {
        408 | 429 | 500.. => Failure::ForNow(problem, wait.or(answer.seconds_in("retry-after"))),
        _ => Failure::Refused(problem),
    }
}

pub fn lacking(field: &str) -> Failure {
    Failure::ForNow(
        format!("the server's answer has no `{field}`. Check any proxy"),
        None,
    )
}
