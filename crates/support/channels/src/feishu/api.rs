//! Feishu's ordinary requests, their token, and what their errors mean.

use crate::Chat;
use crate::http::{self, Answer};
use crate::multipart::{self, Upload, with_file};
use crate::platform::Failure;
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use std::cell::OnceCell;
use std::time::Duration;
use text::one_line;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

const TOKEN_IS_STALE: i64 = 99991663;
const QUOTA_IS_SPENT: i64 = 99991403;
/// The thread's first message was recalled or deleted, the thread was, or the group allows none.
const THREAD_IS_GONE: [i64; 5] = [230011, 230110, 231003, 230019, 230071];
const CHECK_CREDENTIALS: &str = "Check FEISHU_APP_ID and FEISHU_APP_SECRET against the developer \
    console. A Lark app needs url = \"https://open.larksuite.com\" under [feishu]";

pub struct Api {
    client: reqwest::Client,
    url: String,
    pub app_id: String,
    app_secret: String,
    /// Locked while it is renewed, so that many replies at once ask for only one.
    token: Mutex<Option<Token>>,
    bot_id: OnceCell<String>,
}

struct Token {
    text: String,
    renew_at: Instant,
}

/// Where to connect. It is good for one connection.
pub struct Endpoint {
    /// It holds a ticket, so it is a secret.
    pub url: Url,
    /// Feishu's `ClientConfig`.
    pub config: Value,
}

impl Api {
    pub fn new(url: &Url, app_id: &str, app_secret: &str) -> anyhow::Result<Self> {
        Ok(Self {
            client: http::client_for(url)?,
            url: url.as_str().trim_end_matches('/').into(),
            app_id: app_id.into(),
            app_secret: app_secret.into(),
            token: Mutex::default(),
            bot_id: OnceCell::new(),
        })
    }

    pub async fn endpoint(&self) -> Result<Endpoint, Failure> {
        let credentials = json!({"AppID": self.app_id, "AppSecret": self.app_secret});
        let body = self.log_in("/callback/ws/endpoint", &credentials).await?;
        let url = body["data"]["URL"]
            .as_str()
            .and_then(|it| Url::parse(it).ok());
        let url = url.ok_or_else(|| left_out("address to connect to"))?;
        Ok(Endpoint {
            url,
            config: body["data"]["ClientConfig"].clone(),
        })
    }

    /// The id by which mentions name the bot.
    pub async fn bot_id(&self) -> Result<&str, Failure> {
        if let Some(id) = self.bot_id.get() {
            return Ok(id);
        }
        let url = format!("{}/open-apis/bot/v3/info", self.url);
        let body = body_of(self.with_token(|| self.client.get(&url)).await?)?;
        let id = body["bot"]["open_id"].as_str().filter(|id| !id.is_empty());
        let id = id.ok_or_else(|| left_out("id for the bot"))?;
        Ok(self.bot_id.get_or_init(|| id.into()))
    }

    /// The message with this id, followed by any that it forwards.
    pub async fn messages_in(&self, id: &str) -> Result<Vec<Value>, Failure> {
        let url = format!("{}{}", self.url, path_of_message(id));
        let body = body_of(self.with_token(|| self.client.get(&url)).await?)?;
        Ok(body["data"]["items"]
            .as_array()
            .cloned()
            .unwrap_or_default())
    }

    /// Feishu posts only one message with the same `uuid` in an hour.
    pub async fn send(
        &self,
        chat: &Chat,
        kind: &str,
        content: Value,
        uuid: &str,
    ) -> Result<(), Failure> {
        let mut message = json!({"msg_type": kind, "content": content.to_string(), "uuid": uuid});
        // The only way into a thread is to reply to one of its messages.
        if let Some(first) = &chat.thread {
            let mut reply = message.clone();
            reply["reply_in_thread"] = true.into();
            let path = format!("{}/reply", path_of_message(first));
            let answer = self.with_token(|| self.post(&path, &reply)).await?;
            // The same people read the chat itself, so a reply that has lost its thread goes there.
            if !THREAD_IS_GONE
                .iter()
                .any(|code| answer.body["code"] == *code)
            {
                body_of(answer)?;
                return Ok(());
            }
        }
        message["receive_id"] = chat.id.as_str().into();
        let path = "/open-apis/im/v1/messages?receive_id_type=chat_id";
        body_of(self.with_token(|| self.post(path, &message)).await?)?;
        Ok(())
    }

    /// Returns the key by which a message can name the file.
    pub async fn upload(&self, name: &str, bytes: &[u8]) -> Result<String, Failure> {
        let url = format!("{}/open-apis/im/v1/files", self.url);
        let fields = [("file_type", "stream"), ("file_name", name)];
        let request = || {
            with_file(
                self.client.post(&url),
                &fields,
                Upload {
                    field: "file",
                    name,
                    bytes,
                },
            )
        };
        let body = body_of(self.with_token(request).await?)?;
        Ok(body["data"]["file_key"]
            .as_str()
            .ok_or_else(|| left_out("key for the file"))?
            .into())
    }

    /// `path` is from `path_of_file`.
    pub async fn download(&self, path: &str) -> Result<Vec<u8>, Failure> {
        let token = self.token().await?;
        let request = self
            .client
            .get(format!("{}{path}", self.url))
            .bearer_auth(&token);
        let response = request
            .timeout(multipart::PATIENCE)
            .send()
            .await
            .map_err(http::unreachable)?;
        let file = http::read_file(response, why).await;
        if matches!(file, Err(Failure::ForNow(..))) {
            // The token may have gone stale, so the next try gets a new one.
            self.token.lock().await.take_if(|held| held.text == token);
        }
        file
    }

    /// A token can go stale early, such as while a laptop sleeps. Then a new one gets one try.
    async fn with_token(&self, request: impl Fn() -> RequestBuilder) -> Result<Answer, Failure> {
        let token = self.token().await?;
        let answer = http::exchange(request().bearer_auth(&token)).await?;
        if answer.body["code"] != TOKEN_IS_STALE {
            return Ok(answer);
        }
        self.token.lock().await.take_if(|held| held.text == token);
        http::exchange(request().bearer_auth(self.token().await?)).await
    }

    async fn token(&self) -> Result<String, Failure> {
        let mut held = self.token.lock().await;
        if let Some(token) = held.as_ref().filter(|it| Instant::now() < it.renew_at) {
            return Ok(token.text.clone());
        }
        let credentials = json!({"app_id": self.app_id, "app_secret": self.app_secret});
        let path = "/open-apis/auth/v3/tenant_access_token/internal";
        let body = self.log_in(path, &credentials).await?;
        let text = body["tenant_access_token"]
            .as_str()
            .ok_or_else(|| left_out("token"))?;
        text::redaction::register(text);
        // It lasts two hours at most, and we stop using it five minutes before its end.
        let seconds = body["expire"]
            .as_u64()
            .unwrap_or(0)
            .min(2 * 3600)
            .saturating_sub(5 * 60);
        let renew_at = Instant::now() + Duration::from_secs(seconds);
        *held = Some(Token {
            text: text.into(),
            renew_at,
        });
        Ok(text.into())
    }

    /// A refusal here is only `ForNow`: a reply can wait until the credentials have been put right.
    async fn log_in(&self, path: &str, credentials: &Value) -> Result<Value, Failure> {
        let answer = http::exchange(self.post(path, credentials)).await?;
        let has_quota = answer.body["code"] != QUOTA_IS_SPENT;
        match body_of(answer) {
            Err(Failure::Refused(problem)) if has_quota => Err(Failure::ForNow(
                format!("{problem}. {CHECK_CREDENTIALS}"),
                None,
            )),
            other => other,
        }
    }

    fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        http::with_json(self.client.post(format!("{}{path}", self.url)), body)
    }
}

fn path_of_message(id: &str) -> String {
    format!("/open-apis/im/v1/messages/{}", escaped(id))
}

/// Where to fetch a message's `file` or `image`, which is its `kind`.
pub fn path_of_file(message: &str, kind: &str, key: &str) -> String {
    format!(
        "{}/resources/{}?type={kind}",
        path_of_message(message),
        escaped(key)
    )
}

fn escaped(id: &str) -> String {
    url::form_urlencoded::byte_serialize(id.as_bytes()).collect()
}

/// Success is `code` 0. A failure may come with any status, 200 included.
fn body_of(answer: Answer) -> Result<Value, Failure> {
    if answer.body["code"] == 0 {
        Ok(answer.body)
    } else {
        Err(why(&answer))
    }
}

pub fn why(answer: &Answer) -> Failure {
    let Some(code) = answer.body["code"].as_i64() else {
        return answer.failure();
    };
    let said = one_line(answer.body["msg"].as_str().unwrap_or_default(), 300);
    let problem = format!("{} (code {code})", said.trim_end_matches('.'));
    let for_now = |cure: &str| Failure::ForNow(format!("{problem}. {cure}"), None);
    let refused = |cure: &str| Failure::Refused(format!("{problem}. {cure}"));
    match code {
        // Too fast for the chat, or for the app.
        230020 | 99991400 => Failure::ForNow(problem, answer.seconds_in("x-ogw-ratelimit-reset")),
        // Busy, broken, or still sending the last try.
        1 | 1000040343 | 230049 => Failure::ForNow(problem, None),
        1000040350 => for_now("The app has too many connections: stop other programs that use it"),
        // A reply can wait until the app has been put right.
        TOKEN_IS_STALE => for_now(CHECK_CREDENTIALS),
        11205 | 230006 => for_now("Give the app the bot ability, and publish a version"),
        99991672 => for_now(
            "Give the app the scope that it lacks (to send, im:message:send_as_bot; for files, im:resource and im:message:readonly), and publish a \
             version",
        ),
        // It comes with status 429, but no wait of ours would help.
        QUOTA_IS_SPENT => refused(
            "This month's quota of API calls is spent. Raise it in the admin console, or wait for \
             the next month",
        ),
        230002 => refused("Add the bot to the group"),
        230013 => refused("Make the app available to this person, and publish a version"),
        230022 | 230028 => refused("Feishu's content check objects to something in the text"),
        _ if answer.status == 429 || answer.status >= 500 => Failure::ForNow(problem, None),
        _ => Failure::Refused(problem),
    }
}

fn left_out(what: &str) -> Failure {
    Failure::ForNow(
        format!("the answer has no {what}. Check `url` under [feishu]"),
        None,
    )
}
