//! Opens the WebSocket, and keeps it alive. A connection can die with no word to either end, so we
//! ping, and give up on one that stays silent.

use super::api::Endpoint;
use super::fragments::MAX_EVENT_BYTES;
use super::frame::Frame;
use crate::http;
use crate::platform::Failure;
use futures_util::{SinkExt, StreamExt};
use prost::Message as _;
use serde_json::Value;
use std::time::Duration;
use text::one_line;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::{client::generate_key, derive_accept_key};
use tokio_tungstenite::tungstenite::protocol::{Role, WebSocketConfig};
use tokio_tungstenite::tungstenite::{Error, Message};
use url::Url;

/// For the handshake, and for each write.
const PATIENCE: Duration = Duration::from_secs(30);
const USUAL_PING_INTERVAL: Duration = Duration::from_secs(120);
/// With this many pings in a row unanswered when the next is due, the connection is dead.
const MAX_UNANSWERED: u32 = 2;

pub struct Socket {
    stream: WebSocketStream<reqwest::Upgraded>,
    service: i32,
    ping_interval: Duration,
    next_ping: Instant,
    unanswered: u32,
}

impl Socket {
    pub async fn open(endpoint: &Endpoint) -> Result<Self, Failure> {
        let Ok(connection) = timeout(PATIENCE, upgrade(&endpoint.url)).await else {
            return Err(broken("was not answered. Check the network, and any proxy"));
        };
        let limit = Some(MAX_EVENT_BYTES);
        let config = WebSocketConfig::default()
            .max_message_size(limit)
            .max_frame_size(limit);
        let service = endpoint
            .url
            .query_pairs()
            .find(|(name, _)| name == "service_id");
        Ok(Self {
            stream: WebSocketStream::from_raw_socket(connection?, Role::Client, Some(config)).await,
            service: service
                .and_then(|(_, id)| id.parse().ok())
                .unwrap_or_default(),
            ping_interval: ping_interval(&endpoint.config).unwrap_or(USUAL_PING_INTERVAL),
            next_ping: Instant::now(),
            unanswered: 0,
        })
    }

    /// Waits for a frame that holds an event or a piece of one, and pings meanwhile.
    pub async fn next_event(&mut self) -> Result<Frame, Failure> {
        loop {
            if Instant::now() >= self.next_ping {
                self.ping().await?;
            }
            let Ok(next) = timeout_at(self.next_ping, self.stream.next()).await else {
                continue;
            };
            self.unanswered = 0; // any word at all shows that the other end is there
            let bytes = match next.transpose().map_err(broken_by)? {
                Some(Message::Binary(bytes)) => bytes,
                Some(Message::Close(_)) | None => return Err(broken("was closed by Feishu")),
                Some(_) => continue,
            };
            let frame = Frame::decode(bytes).map_err(|_| broken("brought a damaged frame"))?;
            if frame.is_event() {
                return Ok(frame);
            }
            if frame.is_pong() {
                self.reconfigure(frame.payload());
            }
        }
    }

    pub async fn send(&mut self, frame: Frame) -> Result<(), Failure> {
        let sending = self.stream.send(Message::binary(frame.encode_to_vec()));
        let Ok(sent) = timeout(PATIENCE, sending).await else {
            return Err(broken("has stalled"));
        };
        sent.map_err(broken_by)
    }

    async fn ping(&mut self) -> Result<(), Failure> {
        if self.unanswered >= MAX_UNANSWERED {
            return Err(broken("has gone quiet"));
        }
        self.unanswered += 1;
        self.next_ping = Instant::now() + self.ping_interval;
        self.send(Frame::ping(self.service)).await
    }

    /// A pong may hold a new `ClientConfig`.
    fn reconfigure(&mut self, payload: &[u8]) {
        if let Some(interval) = ping_interval(&serde_json::from_slice(payload).unwrap_or_default())
        {
            self.ping_interval = interval;
            self.next_ping = self.next_ping.min(Instant::now() + interval);
        }
    }
}

/// A WebSocket begins as an HTTP request. Making it with reqwest gives it the same proxies and
/// certificates as every other request.
async fn upgrade(socket_url: &Url) -> Result<reqwest::Upgraded, Failure> {
    let mut url = socket_url.clone();
    let scheme = if url.scheme() == "ws" {
        "http"
    } else {
        "https"
    };
    url.set_scheme(scheme)
        .map_err(|()| broken("was given an address of an unknown kind"))?;
    let client = http::builder_for(&url)?
        .http1_only()
        .build()
        .map_err(http::unreachable)?;
    let key = generate_key();
    let request = client
        .get(url)
        .header("connection", "Upgrade")
        .header("upgrade", "websocket")
        .header("sec-websocket-version", "13")
        .header("sec-websocket-key", &key);
    let response = request.send().await.map_err(http::unreachable)?;
    let proof = response.headers().get("sec-websocket-accept");
    let is_accepted = proof.is_some_and(|it| *it == derive_accept_key(key.as_bytes()));
    if response.status() != 101 || !is_accepted {
        return Err(why_refused(&response));
    }
    response.upgrade().await.map_err(http::unreachable)
}

/// Only numbers are quoted, since words could repeat the address with its ticket. Registering each
/// ticket as a secret would instead make that list grow with every reconnection.
fn why_refused(response: &reqwest::Response) -> Failure {
    let number_in = |name| {
        response
            .headers()
            .get(name)?
            .to_str()
            .ok()?
            .parse::<u32>()
            .ok()
    };
    let code = number_in("handshake-autherrcode").or(number_in("handshake-status"));
    let cure = match code {
        Some(1000040350) => "The app has too many connections: stop other programs that use it",
        Some(_) => "Check that the app is enabled in the developer console",
        None => "Check that any proxy lets WebSockets through",
    };
    let code = code
        .map(|code| format!(", code {code}"))
        .unwrap_or_default();
    broken(&format!(
        "was refused (HTTP {}{code}). {cure}",
        response.status().as_u16()
    ))
}

/// Neither a flood of pings nor an hour without one is to be believed.
pub fn ping_interval(config: &Value) -> Option<Duration> {
    let seconds = config["PingInterval"].as_f64().filter(|it| *it > 0.0)?;
    Some(Duration::from_secs_f64(seconds.clamp(0.1, 600.0)))
}

fn broken(how: &str) -> Failure {
    Failure::ForNow(format!("the connection {how}"), None)
}

fn broken_by(error: Error) -> Failure {
    broken(&format!("broke: {}", one_line(&error.to_string(), 200)))
}
