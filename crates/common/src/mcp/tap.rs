//! Stands between rmcp and a transport, and sees each message pass.

use super::connection::Recipe;
use crate::llm::trace::{layout::lay_out, verbose};
use crate::text::{clip, one_line};
use rmcp::model::{ClientJsonRpcMessage, ContentBlock, ServerJsonRpcMessage as Incoming};
use rmcp::model::{ServerNotification, ServerResult};
use rmcp::service::RoleClient;
use rmcp::transport::Transport;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const MAX_SHOWN_BYTES: usize = 16 * 1024;

pub struct Tap<T> {
    transport: T,
    /// The server's name, under `--verbose`.
    shown_as: Option<String>,
    has_new_tools: Arc<AtomicBool>,
}

impl<T> Tap<T> {
    pub fn new(transport: T, recipe: &Recipe, has_new_tools: &Arc<AtomicBool>) -> Self {
        let shown_as = recipe.verbose.then(|| recipe.name.clone());
        Self { transport, shown_as, has_new_tools: has_new_tools.clone() }
    }

    fn show(&self, direction: &str, message: &impl Serialize) {
        if let Some(name) = &self.shown_as {
            let text = lay_out("", &json!(message), 2);
            let text = crate::secret::redact(&text);
            verbose::show(&format!("{direction} {name}"), &clip(&text, MAX_SHOWN_BYTES));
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
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<Incoming> {
        let mut message = self.transport.receive().await?;
        self.show("← MCP from", &message);
        match &mut message {
            Incoming::Notification(it) => {
                if let ServerNotification::ToolListChangedNotification(_) = it.notification {
                    self.has_new_tools.store(true, Ordering::Relaxed);
                }
            }
            Incoming::Response(it) => name_unknown_content(&mut it.result),
            _ => {}
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.transport.close().await
    }
}

/// rmcp refuses a whole result for one piece that it doesn't know, and by then the tool has run.
fn name_unknown_content(result: &mut ServerResult) {
    let ServerResult::CustomResult(custom) = result else { return };
    let Some(Value::Array(pieces)) = custom.0.get_mut("content") else { return };
    for piece in pieces.iter_mut().filter(|piece| ContentBlock::deserialize(&**piece).is_err()) {
        let kind = one_line(piece["type"].as_str().unwrap_or("unknown"), 40);
        *piece = json!({"type": "text", "text": format!("[{kind} content that can't be read]")});
    }
    if let Ok(mended) = serde_json::from_value(custom.0.clone()) {
        *result = ServerResult::CallToolResult(mended);
    }
}
