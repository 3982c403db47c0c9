//! Deletes a conversation when the user presses Delete on the browser page. The page removes its
//! own transcript, and this module removes everything else.

use super::dispatcher::Dispatcher;
use super::queue::close_queues;
use anyhow::Result;
use channels::Chat;

/// Stops all work for `chat`, and deletes its jobs, its reports and its sessions.
pub async fn forget(dispatcher: &Dispatcher, chat: &Chat) -> Result<()> {
    let store = &dispatcher.shared.store;
    // The chat's queue may have a session open, and one of the chat's jobs may be running.
    close_queues(&dispatcher.queues, |queue| queue.chat == *chat).await?;
    let sessions = store.page_sessions(chat)?;
    for id in &sessions {
        // Try every lock first, so that nothing is deleted if one session is open elsewhere.
        drop(store.lock(id)?);
    }
    store.db.until_writable().await?;
    store.db.transaction(|| store.forget_chat(chat))?;
    for id in &sessions {
        let _lock = store.lock(id)?;
        store.delete_session(id).await?;
    }
    // The text of a deleted message stays on the disk until it is scrubbed.
    store.scrub_messages().await?;
    store.forget_page_sessions(chat)
}
