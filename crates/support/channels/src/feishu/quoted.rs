//! An event only names the message that it replies to, or the messages that it forwards, so their
//! words take a request.

use super::{Feishu, event};
use crate::platform::Failure;
use crate::{Author, Incoming, Quotation};
use serde_json::Value;
use std::time::Duration;

/// Feishu waits three seconds for the acknowledgement, and the message must be stored before it.
const PATIENCE: Duration = Duration::from_secs(2);
const NEEDS_SCOPES: &str = "a quoted message, which needs the scope im:message:readonly, and in a \
    group im:message.group_msg, can't be read";

impl Feishu {
    /// Completes `incoming`, which was read from `message`.
    pub(super) async fn add_quotations(&self, incoming: &mut Incoming, message: &Value, bot: &str) {
        if message["message_type"] == "merge_forward" {
            let text = words_in(&self.fetch(&incoming.id).await, bot);
            incoming
                .quoted
                .push(Quotation::forwarded(Author::Unknown, text.as_deref()));
            incoming.text = Some(String::new());
        }
        // Every message in a thread has the thread's first as its parent. Once is enough.
        let thread = incoming.chat.thread.as_ref();
        let is_known = thread.is_some_and(|it| self.recent_threads.borrow().contains(it));
        let Some(parent) = event::filled(&message["parent_id"]).filter(|_| !is_known) else {
            return;
        };
        let messages = self.fetch(&parent).await;
        let is_ours = messages
            .first()
            .is_some_and(|it| it["sender"]["id"] == self.api.app_id);
        let author = if is_ours {
            Author::Bot
        } else {
            Author::Unknown
        };
        // A file can't mention anyone, so in a group this is the only way to give the bot one.
        if let Some(message) = messages
            .first()
            .filter(|_| !is_ours && incoming.files.is_empty())
        {
            incoming.files =
                event::files_in(&parent, &message["msg_type"], &message["body"]["content"]);
        }
        let text = words_in(&messages, bot);
        incoming
            .quoted
            .push(Quotation::replied_to(author, text.as_deref()));
    }

    /// The message with this id, followed by any that it forwards. A failure is only logged, since
    /// the sender's own words should still be answered.
    async fn fetch(&self, id: &str) -> Vec<Value> {
        let fetched = tokio::time::timeout(PATIENCE, self.api.messages_in(id)).await;
        let too_slow = |_| Err(Failure::Refused("Feishu did not answer in time".into()));
        fetched.unwrap_or_else(too_slow).unwrap_or_else(|failure| {
            self.report(NEEDS_SCOPES, failure);
            Vec::new()
        })
    }
}

fn words_in(messages: &[Value], bot: &str) -> Option<String> {
    let texts = messages.iter().filter_map(|message| {
        let text = event::text_of(&message["msg_type"], &message["body"]["content"])?;
        Some(event::with_names(
            &text,
            event::items(&message["mentions"]),
            bot,
        ))
    });
    Some(Vec::from_iter(texts).join("\n\n")).filter(|text| !text.is_empty())
}
