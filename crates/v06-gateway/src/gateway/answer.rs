//! What becomes of one item, once it is its turn.

use super::open::open;
use super::queue::{Queue, Queues, close_queues};
use super::quota::check_sessions;
use crate::app::App;
use crate::conversation::Conversation;
use crate::frontend::Frontend;
use crate::quota::Quota;
use crate::response::Response;
use crate::store::inbox::InboxItem;
use crate::turn::interruption;
use anyhow::{Result, ensure};
use common::Request;
use std::rc::Rc;
use text::one_line;

/// Opens the queue's `conversation` if it is not open.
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
    // The gateway may have been restarted in another folder, where the message would mean something
    // else. It is never run there: if it had started, we report the interruption, and otherwise we
    // refuse it.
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
    if item.was_started {
        return report_interruption(item, conversation).await;
    }
    if let Err(refusal) = check_limits(item, conversation, queue).await {
        return Ok(refuse(&refusal, queue));
    }
    let history = &conversation.state.history;
    // A session that it has only looked at, with `/resume`, is not this conversation's to delete.
    if queue.chat.is_in_browser() && (item.is_for_the_model() || !history.is_stored()) {
        let chat = queue.chat.clone();
        let session = history.id.clone();
        store
            .run(move |store| store.add_page_session(&chat, &session))
            .await?;
    }
    if queue.job.is_some() {
        return conversation.handle(item.to_message()).await;
    }
    if *queue.session.borrow() != conversation.state.history.id {
        remember_session(conversation, queue).await?; // now, in case we never get to the end
    }
    if !item.is_command() {
        queue.tell_reports(&mut conversation.state.history).await?;
    }
    if let Some(("/delete", prefix)) = item.command()
        && let Ok(id) = conversation.state.history.store.find_session(prefix)
    {
        // An idle chat that has the session open would be in the way.
        close_queues(queues, |other| {
            !other.is_busy() && *other.session.borrow() == id
        })
        .await?;
    }
    let response = conversation.handle(item.to_message()).await;
    if queue.cancellation().is_cancelled() && item.is_for_the_model() {
        // A request that is stopped reports no usage, but it has been paid for.
        let request = Request {
            messages: &conversation.state.history,
            tools: &[],
        };
        queue.charge_tokens(request.estimate_tokens());
    }
    remember_session(conversation, queue).await?; // a command may have moved to another
    response
}

/// A guest who is over a limit can still use the commands that make room.
async fn check_limits(item: &InboxItem, conversation: &Conversation, queue: &Queue) -> Result<()> {
    if !item.is_for_the_model() {
        return Ok(());
    }
    if !queue.is_owner_chat() {
        check_sessions(&conversation.state.history.store).await?;
    }
    queue.check_tokens()
}

/// A job may be due every minute, so its chat is told only once a day.
fn refuse(refusal: &anyhow::Error, queue: &Queue) -> Response {
    let today = jiff::ZonedDateTime::now().date();
    let mut refused = queue.shared.refused_jobs.borrow_mut();
    match &queue.job {
        Some(job) if refused.insert(job.id, today) == Some(today) => Response::text(""),
        _ => Response::text(format!("{refusal:#}")),
    }
}

/// For an item whose turn a crash cut off. It may have sent a message or run a command already, so
/// only its sender can say whether to try again.
async fn report_interruption(
    item: &InboxItem,
    conversation: &mut Conversation,
) -> Result<Response> {
    if conversation.state.history.is_stored() {
        conversation
            .state
            .history
            .push_and_save(interruption())
            .await?; // or the model would carry on
    }
    let request = one_line(item.message.text.as_deref().unwrap_or_default(), 80);
    Ok(Response::text(format!(
        "I was interrupted by a restart while working on \"{request}\". Part of it may have been \
         done. I won't run it again unless you ask."
    )))
}

/// Stores which session the chat is in, so that it can be opened again.
async fn remember_session(conversation: &mut Conversation, queue: &Queue) -> Result<()> {
    let state = &mut conversation.state;
    if state.is_planning() {
        state.history.save().await?; // or closing the conversation would end plan mode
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
