//! What becomes of one letter, once it is its turn.

use super::lane::{Lane, Lanes, let_go};
use super::open::Opener;
use super::quota::check_sessions;
use crate::conversation::Conversation;
use crate::frontend::Frontend;
use crate::response::Response;
use crate::store::inbox::Letter;
use crate::turn::interruption;
use anyhow::{Result, ensure};
use common::Request;
use std::rc::Rc;
use text::one_line;

/// Opens the lane's `conversation` if it is not open.
pub async fn answer(
    letter: &Letter,
    conversation: &mut Option<Conversation>,
    lane: &Rc<Lane>,
    lanes: &Lanes,
    opener: &Opener,
) -> Result<Response> {
    let store = &lane.shared.store;
    if lane.job.is_some() && store.was_cancelled(letter)? {
        return Ok(Response::text(""));
    }
    let folder = letter.workspace.as_ref().unwrap_or(&store.workspace);
    if lane.is_owners() && lane.job.is_none() && *folder != store.workspace {
        ensure!(letter.was_started, "not run: you sent it while I was working in {folder}");
        return give_up(letter, &mut opener.open(lane, letter).await?);
    }
    let conversation = match conversation {
        Some(open) => open,
        None => conversation.insert(opener.open(lane, letter).await?),
    };
    if letter.was_started {
        return give_up(letter, conversation);
    }
    if let Err(refusal) = check_limits(letter, conversation, lane) {
        return Ok(refuse(&refusal, lane));
    }
    let history = &conversation.state.history;
    // A session that it has only looked at, with `/resume`, is not this conversation's to delete.
    if lane.chat.is_in_browser() && (letter.is_for_the_model() || !history.is_stored()) {
        store.add_page_session(&lane.chat, &history.id)?;
    }
    if lane.job.is_some() {
        conversation.state.trace.input(&letter.text());
        return conversation.message(&letter.text()).await; // a model wrote it, so it is no command
    }
    if *lane.session.borrow() != conversation.state.history.id {
        remember_session(conversation, lane)?; // now, in case we never get to the end
    }
    if !letter.is_command() {
        lane.tell_reports(&mut conversation.state.history)?;
    }
    if let Some(("/delete", prefix)) = letter.command()
        && let Ok(id) = conversation.state.history.store.find_session(prefix)
    {
        // An idle chat that has the session open would be in the way.
        let_go(lanes, |other| !other.is_busy() && *other.session.borrow() == id).await?;
    }
    let response = conversation.handle(&letter.text()).await;
    if lane.cancellation().is_cancelled() && letter.is_for_the_model() {
        // A request that is stopped reports no usage, but it has been paid for.
        let request = Request { messages: conversation.state.history.view(), tools: &[] };
        lane.charge_tokens(request.estimate_tokens());
    }
    remember_session(conversation, lane)?; // a command may have moved to another
    response
}

/// A guest who is over a limit can still use the commands that make room.
fn check_limits(letter: &Letter, conversation: &Conversation, lane: &Lane) -> Result<()> {
    if !letter.is_for_the_model() {
        return Ok(());
    }
    if !lane.is_owners() {
        check_sessions(&conversation.state.history.store)?;
    }
    lane.check_tokens()
}

/// A job may be due every minute, so its chat is told only once a day.
fn refuse(refusal: &anyhow::Error, lane: &Lane) -> Response {
    let today = jiff::ZonedDateTime::now().date();
    let mut refused = lane.shared.refused_jobs.borrow_mut();
    match &lane.job {
        Some(job) if refused.insert(job.id, today) == Some(today) => Response::text(""),
        _ => Response::text(format!("{refusal:#}")),
    }
}

/// For a letter whose turn a crash cut off. It may have sent a message or run a command already, so
/// only its sender can say whether to try again.
fn give_up(letter: &Letter, conversation: &mut Conversation) -> Result<Response> {
    if conversation.state.history.is_stored() {
        conversation.state.history.push(interruption())?; // or the model would carry on
    }
    let request = one_line(letter.message.text.as_deref().unwrap_or_default(), 80);
    Ok(Response::text(format!(
        "I was interrupted by a restart while working on \"{request}\". Part of it may have been \
         done. I won't run it again unless you ask."
    )))
}

fn remember_session(conversation: &mut Conversation, lane: &Lane) -> Result<()> {
    let state = &mut conversation.state;
    if state.is_planning() {
        state.history.create()?; // or being let go would end plan mode
        state.save_plan()?;
    }
    lane.session.replace(state.history.id.clone());
    state.history.store.set_session(&lane.chat, &state.history.id)
}
