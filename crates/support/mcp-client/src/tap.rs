//! Stands between rmcp and a transport, and sees each message pass. It also stops a flood: rmcp
//! starts a task for each request of a server, and keeps it until the server has read the answer.

use crate::hiding::redact_all;
use crate::recipe::{Recipe, Watcher};
use futures_util::future::Either;
use rmcp::model::{ClientJsonRpcMessage, ContentBlock, ServerJsonRpcMessage as Incoming};
use rmcp::model::{ServerNotification, ServerResult};
use rmcp::service::RoleClient;
use rmcp::transport::Transport;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;
use text::{one_line, size};
use tokio::time::{Instant, sleep_until};

/// All servers share one thread, so one that sends more than this has to wait.
const MAX_PER_SECOND: usize = 5000;
/// Of the server's own requests, such as pings.
const MAX_UNANSWERED: usize = 1000;
const MAX_REQUEST_BYTES: usize = 64 * 1024;

/// What the tap has noticed.
#[derive(Default)]
pub struct Noticed {
    pub has_new_tools: AtomicBool,
    /// Why we have stopped listening.
    pub flood: OnceLock<String>,
}

pub struct Tap<T> {
    transport: T,
    /// The server's.
    name: String,
    watcher: Option<Watcher>,
    noticed: Arc<Noticed>,
    unanswered: Arc<AtomicUsize>,
    /// When the current second ends, and how many messages have come in it.
    second_ends: Instant,
    in_this_second: usize,
}

impl<T> Tap<T> {
    pub fn new(transport: T, recipe: &Recipe, noticed: &Arc<Noticed>) -> Self {
        Self {
            transport,
            name: recipe.name.clone(),
            watcher: recipe.watcher,
            noticed: noticed.clone(),
            unanswered: Arc::default(),
            second_ends: Instant::now(),
            in_this_second: 0,
        }
    }

    async fn keep_pace(&mut self) {
        if self.in_this_second >= MAX_PER_SECOND {
            sleep_until(self.second_ends).await;
        }
        if Instant::now() >= self.second_ends {
            self.second_ends = Instant::now() + Duration::from_secs(1);
            self.in_this_second = 0;
        }
    }

    /// Counts a request of the server's, and says why it is one too many, if it is.
    fn why_refused(&self, request: &impl Serialize) -> Option<String> {
        if self.unanswered.fetch_add(1, Ordering::Relaxed) >= MAX_UNANSWERED {
            return Some(format!(
                "it flooded us with over {MAX_UNANSWERED} requests at once"
            ));
        }
        let is_large = json!(request).to_string().len() > MAX_REQUEST_BYTES;
        is_large.then(|| format!("it sent a request of over {}", size(MAX_REQUEST_BYTES)))
    }

    fn show(&self, direction: &str, message: &impl Serialize) {
        if let Some(watcher) = self.watcher {
            let mut message = json!(message);
            redact_all(&mut message);
            watcher(&format!("{direction} {}", self.name), &message);
        }
    }
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        self.show("→ MCP to", &message);
        let is_an_answer = matches!(
            message,
            ClientJsonRpcMessage::Response(_) | ClientJsonRpcMessage::Error(_)
        );
        let sending = self.transport.send(message);
        if !is_an_answer {
            return Either::Left(sending);
        }
        // During the handshake rmcp would wait for this, though the server may never read it.
        let unanswered = self.unanswered.clone();
        tokio::spawn(async move {
            _ = sending.await;
            unanswered.fetch_sub(1, Ordering::Relaxed);
        });
        Either::Right(std::future::ready(Ok(())))
    }

    async fn receive(&mut self) -> Option<Incoming> {
        loop {
            self.keep_pace().await;
            let mut message = self.transport.receive().await?;
            self.in_this_second += 1;
            self.show("← MCP from", &message);
            match &mut message {
                Incoming::Notification(it) => {
                    if let ServerNotification::ToolListChangedNotification(_) = it.notification {
                        self.noticed.has_new_tools.store(true, Ordering::Relaxed);
                    }
                    continue; // we have no other use for one, and rmcp would start a task for it
                }
                Incoming::Request(request) => {
                    if let Some(why) = self.why_refused(request) {
                        _ = self.noticed.flood.set(why);
                        return None;
                    }
                }
                Incoming::Response(it) => name_unknown_content(&mut it.result),
                Incoming::Error(_) => {}
            }
            return Some(message);
        }
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.transport.close().await
    }
}

/// rmcp refuses a whole result for one piece that it doesn't know, and by then the tool has run.
fn name_unknown_content(result: &mut ServerResult) {
    let ServerResult::CustomResult(custom) = result else {
        return;
    };
    let Some(Value::Array(pieces)) = custom.0.get_mut("content") else {
        return;
    };
    for piece in pieces
        .iter_mut()
        .filter(|piece| ContentBlock::deserialize(&**piece).is_err())
    {
        let kind = one_line(piece["type"].as_str().unwrap_or("unknown"), 40);
        *piece = json!({"type": "text", "text": format!("[{kind} content that can't be read]")});
    }
    if let Ok(mended) = serde_json::from_value(custom.0.clone()) {
        *result = ServerResult::CallToolResult(mended);
    }
}
