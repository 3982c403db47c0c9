//! Handles one item, after the worker has taken it from the queue.

use super::open::open;
use super::queue::{Queue, Queues, close_queues};
use super::quota::check_sessions;
use crate::app::App;
use crate::conversation::Conversation;
use crate::ending::Stop;
use crate::frontend::Frontend;
use crate::quota::Quota;
use crate::response::Response;
use crate::store::inbox::InboxItem;
use crate::turn::interruption;
use anyhow::{Result, ensure};
use common::{Kind, Request};
use std::rc::Rc;
use text::one_line;

/// Checks that `item` may run, gives it to the conversation, and returns the response. If
/// `conversation` is `None`, it is opened first, and stays open for the next item.
pub async fn answer(
    item: &InboxItem,
    conversation: &mut Option<Conversation>,
    queue: &Rc<Queue>,
    queues: &Queues,
    app: &Rc<App>,
) -> Result<Response> {
    let store = &queue.shared.store;
    if queue.job.is_some() && store.was_cancelled(item)? {
        return Ok(Response::text(""));
    }
    // The gateway may have been restarted in another folder, where the owner's message would mean
    // something else. The message is never run there. If it had started, we report the
    // interruption, and otherwise we refuse it.
    let folder = item.workspace.as_ref().unwrap_or(&store.workspace);
    if queue.is_owner_chat() && queue.job.is_none() && *folder != store.workspace {
        ensure!(
            item.was_started,
            "not run: you sent it while I was working in {folder}"
        );
        return report_interruption(item, &mut open(app, queue, item).await?).await;
    }
    let conversation = match conversation {
        Some(conversation) => conversation,
        None => conversation.insert(open(app, queue, item).await?),
    };
    queue
        .background
        .replace(conversation.state.background.clone());
    if item.was_started {
        return report_interruption(item, conversation).await;
    }
    if let Err(refusal) = check_limits(item, conversation, queue).await {
        return Ok(refuse(&refusal, queue));
    }
    let history = &conversation.state.history;
    // Deleting a conversation on the browser page deletes its sessions, so we record which they
    // are. A session that the conversation has only looked at, with `/resume`, is not recorded.
    if queue.chat.is_in_browser() && (item.is_for_the_model() || !history.is_stored()) {
        let chat = queue.chat.clone();
        let session = history.id.clone();
        store
            .run(move |store| store.add_page_session(&chat, &session))
            .await?;
    }
    // A job's session is never resumed, and its prompt is never a command, so it skips the rest.
    if queue.job.is_some() {
        let mut message = item.to_message();
        let workspace = &conversation.state.workspace;
        for news in workspace.news_of_uploads_in(message.main_text()) {
            message.add(Kind::Remark, news);
        }
        return conversation.handle(message).await;
    }
    if *queue.session.borrow() != conversation.state.history.id {
        // This is stored before the turn too, in case the gateway crashes during the turn.
        remember_session(conversation, queue).await?;
    }
    if !item.is_command() {
        queue.tell_reports(&mut conversation.state.history).await?;
    }
    if let Some(("/delete", prefix)) = item.command()
        && let Ok(id) = conversation.state.history.store.find_session(prefix)
    {
        // An idle chat that has the session open holds its lock, which would prevent the deletion.
        close_queues(queues, |other| {
            !other.is_busy() && *other.session.borrow() == id
        })
        .await?;
    }
    let receiving = queue.message_with_files(item, &conversation.state.workspace);
    let Some(message) = queue.cancellation().run_until_cancelled(receiving).await else {
        return Ok(Response::text(Stop::Interrupted.to_string()));
    };
    let Some(message) = message? else {
        return Ok(Response::text(""));
    };
    let response = conversation.handle(message).await;
    if queue.cancellation().is_cancelled() && item.is_for_the_model() {
        // A request that is stopped reports no usage, but the provider still charges for it. So the
        // account is charged an estimate.
        let request = Request {
            messages: &conversation.state.history,
            tools: &[],
        };
        queue.charge_tokens(request.estimate_tokens());
    }
    // A command such as `/new` may have moved the conversation to another session.
    remember_session(conversation, queue).await?;
    response
}

/// Fails if the item's account has no tokens left, or if a guest chat's sessions are too large.
/// Commands that don't ask the model always pass, so a guest can still use `/delete` to make room.
async fn check_limits(item: &InboxItem, conversation: &Conversation, queue: &Queue) -> Result<()> {
    if !item.is_for_the_model() {
        return Ok(());
    }
    if !queue.is_owner_chat() {
        check_sessions(&conversation.state.history.store).await?;
    }
    queue.check_tokens()
}

/// The response to an item that is over a limit. A job may be due every minute, so its chat is told
/// only once a day.
fn refuse(refusal: &anyhow::Error, queue: &Queue) -> Response {
    let today = jiff::ZonedDateTime::now().date();
    let mut refused = queue.shared.refused_jobs.borrow_mut();
    match &queue.job {
        // `insert` returns the previous value, which is the day of the job's last refusal.
        Some(job) if refused.insert(job.id, today) == Some(today) => Response::text(""),
        _ => Response::text(format!("{refusal:#}")),
    }
}

/// Tells the sender that a crash cut off the item's turn. The turn may already have sent a message
/// or run a command, so only the sender can decide whether to try again.
async fn report_interruption(
    item: &InboxItem,
    conversation: &mut Conversation,
) -> Result<Response> {
    if conversation.state.history.is_stored() {
        // Without this remark, the model would continue the unfinished work in its next turn.
        conversation
            .state
            .history
            .push_and_save(interruption())
            .await?;
    }
    let request = one_line(item.message.text.as_deref().unwrap_or_default(), 80);
    Ok(Response::text(format!(
        "I was interrupted by a restart while working on \"{request}\". Part of it may have been \
         done. I won't run it again unless you ask."
    )))
}

/// Stores which session the chat is in, so that the chat can return to it after it is closed.
async fn remember_session(conversation: &mut Conversation, queue: &Queue) -> Result<()> {
    let state = &mut conversation.state;
    if state.is_planning() {
        // Plan mode is stored with the session. Otherwise closing the conversation would end it.
        state.history.save().await?;
        state.save_plan().await?;
    }
    queue.session.replace(state.history.id.clone());
    let chat = queue.chat.clone();
    let session = state.history.id.clone();
    state
        .history
        .store
        .run(move |store| store.set_session(&chat, &session))
        .await
}
