//! The page's Delete. The page removes its own transcript, and this removes the rest.

use super::dispatcher::Dispatcher;
use super::queue::close_queues;
use anyhow::Result;
use channels::Chat;

pub async fn forget(dispatcher: &Dispatcher, chat: &Chat) -> Result<()> {
    let store = &dispatcher.shared.store;
    // Its queue has a session open, and one of its jobs may be running.
    close_queues(&dispatcher.queues, |queue| queue.chat == *chat).await?;
    let sessions = store.page_sessions(chat)?;
    for id in &sessions {
        drop(store.lock(id)?); // if one is open elsewhere, nothing is deleted
    }
    store.db.transaction(|| store.forget_chat(chat))?;
    for id in &sessions {
        let _lock = store.lock(id)?;
        store.delete_session(id).await?;
    }
    store.scrub_messages().await?;
    store.forget_page_sessions(chat)
}
