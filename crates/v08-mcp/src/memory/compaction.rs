//! *Compaction* shortens the view, which is the list of messages that the model sees. When the view
//! no longer fits the window, old results are dropped. If that gains too little, the model
//! summarises the middle of the view, and the summary replaces that part.

use super::cut::{Cut, cut, shrink, tokens};
use super::old_results::without_old_results;
use super::recall::recall_files;
use super::users_words;
use crate::context_window;
use crate::ending::Stop;
use crate::frontend::Event;
use crate::skills::activation;
use crate::state::State;
use crate::turn::Turn;
use anyhow::anyhow;
use common::{Error, Kind, Message, Request, Role, ToolSpec};

/// The system prompt of the request for a summary.
const INSTRUCTIONS: &str = include_str!("summary.md");
/// The first line of every summary.
const HEADING: &str = "[Summary of earlier messages]\n";
/// How many times a request is shortened and sent again when the provider says it is too long.
pub const MAX_OVERFLOW_RETRIES: usize = 4;
/// The fewest tokens that the summary and the kept messages get. If the user's request is very
/// long, these tokens come out of the room for the reply.
const MIN_ROOM: usize = 200;
const MAX_SUMMARY_TOKENS: usize = 4000;

/// Returns the size of the next request, in tokens.
pub fn size(tools: &[ToolSpec], state: &State) -> usize {
    state.last_request.measure(Request {
        messages: &state.history,
        tools,
    })
}

/// Whether the provider has refused a request as too long.
pub fn is_overflow(stop: &Stop) -> bool {
    let Stop::Failed(error) = stop else {
        return false;
    };
    matches!(error.downcast_ref(), Some(Error::Overflow(_)))
}

/// Adds advice for the user to an error that says that the request is too long. Call this when no
/// more compaction is possible. Any other `stop` is returned unchanged.
pub fn add_advice(stop: Stop) -> Stop {
    if !is_overflow(&stop) {
        return stop;
    }
    Stop::Failed(anyhow!(
        "{stop}. Give the model's real window with --context-window"
    ))
}

/// Compacts if the window is nearly full, and refuses a request that would not fit even so.
pub async fn make_room(tools: &[ToolSpec], state: &mut State, turn: &mut Turn) -> Result<(), Stop> {
    let window = state.client.window();
    let limit = context_window::limit(context_window::usable(&state.client));
    if size(tools, state) < limit {
        return Ok(());
    }
    if drop_old_results(limit, tools, state, turn).await? {
        return Ok(());
    }
    compact(limit, tools, state, turn).await?;
    let size = size(tools, state);
    if size > window {
        return Err(Stop::Failed(anyhow!(
            "the request needs about {size} tokens and the window holds {window}. Raise \
             --context-window if the model allows, send less, or offer fewer --tools"
        )));
    }
    Ok(())
}

/// Drops old results if that frees at least a third of `limit`, and returns whether it did.
///
/// Any change to the view makes the provider's cache useless from that point on. To drop one result
/// in each step would pay that price every time, so we drop many at once, and seldom.
async fn drop_old_results(
    limit: usize,
    tools: &[ToolSpec],
    state: &mut State,
    turn: &mut Turn,
) -> Result<bool, Stop> {
    let shorter = without_old_results(&state.history, limit / 5);
    let before = size(tools, state);
    let after = state.last_request.measure(Request {
        messages: &shorter,
        tools,
    });
    if after > limit * 2 / 3 {
        return Ok(false);
    }
    change_view(shorter, state, turn).await?;
    state.show(Event::Notice(&format!(
        "Dropped old results, from {before} to {after} tokens."
    )));
    Ok(true)
}

async fn change_view(
    shorter: Vec<Message>,
    state: &mut State,
    turn: &mut Turn,
) -> Result<(), Stop> {
    state.history.replace_view(shorter).await?;
    // The server's last count was for the old view, so it can't correct our estimates any more.
    state.last_request = Default::default();
    // The model no longer sees the removed files and results, so asking for one of them again must
    // not count as a repetition.
    recall_files(&state.history, &state.workspace);
    turn.progress.seen.clear();
    Ok(())
}

/// Makes the next request smaller than `limit`, keeping the user's current request whole.
/// Returns whether the view has changed. If this fails, the view stays as it was.
pub async fn compact(
    limit: usize,
    tools: &[ToolSpec],
    state: &mut State,
    turn: &mut Turn,
) -> Result<bool, Stop> {
    let request = current_request(state, turn);
    let before = size(tools, state);
    // A summary would lose the details of instructions, so the active skills stay whole too.
    let (view, pinned) = activation::pin(&state.history);
    let (fixed, rest) = view.split_at(pinned);

    // `cut` uses our estimates. If the server counts more tokens than we estimate, the limit is
    // lowered in proportion, but by no more than half.
    let estimate = |messages| Request { messages, tools }.estimate_tokens();
    let percent = (estimate(&view) * 100 / before).clamp(50, 100);
    let limit = limit * percent / 100;
    // `needed` is the size of all that is never shortened. `room` is what is left for the rest.
    let needed = estimate(fixed) + request.as_ref().map_or(0, Message::estimate_tokens);
    if needed > state.client.window() {
        return Ok(false);
    }
    let room = limit.saturating_sub(needed).max(MIN_ROOM);

    // Half of the room is for the kept messages and the user's words, and a quarter is for the
    // summary. The last quarter stays free, or the next step would have to compact again.
    let for_words = users_words::size(rest, request.as_ref()).min(room / 4);
    let Cut { head, middle, tail } = cut(rest, request.as_ref(), room / 2 - for_words);
    let summary = match &middle[..] {
        [] => None,
        // If the middle is only an earlier summary, there is nothing new to summarise.
        [only] if only.has(&Kind::Summary) => Some(only.clone()),
        _ => {
            let mut summary = summarise(&middle, limit, room / 4, state, turn).await?;
            summary
                .parts
                .extend(users_words::gather(&middle, for_words));
            Some(summary)
        }
    };
    let shorter = [fixed, &head, summary.as_slice(), &tail].concat();
    if shorter[fixed.len()..] == *rest {
        return Ok(false);
    }

    change_view(shorter, state, turn).await?;
    let summary = summary
        .as_ref()
        .map(|it| it.main_text().trim_start_matches(HEADING));
    state.show(Event::Compacted {
        before,
        after: size(tools, state),
        summary,
    });
    Ok(true)
}

/// Returns the message that began the turn, or `None` for `/compact`, which has no such message.
/// The turn keeps a copy, because a compaction changes the positions of the messages.
fn current_request(state: &State, turn: &mut Turn) -> Option<Message> {
    if turn.request.is_none() {
        let mut this_turns = state.history.iter().skip(turn.first_message);
        // A listing of files has the user's role too, but it is not the user's request.
        let is_request = |it: &&Message| it.role == Role::User && !it.has(&Kind::Listing);
        turn.request = this_turns.find(is_request).cloned();
    }
    turn.request.clone()
}

/// Asks the model for a summary of `middle`, in a request of at most `limit` tokens. The summary is
/// cut to `room` tokens.
async fn summarise(
    middle: &[Message],
    limit: usize,
    room: usize,
    state: &State,
    turn: &mut Turn,
) -> Result<Message, Stop> {
    let notify = |notice: &str| state.show(Event::Notice(notice));
    notify("Summarising the middle of the conversation to make room.");
    let mut messages = summary_request(middle, turn.request.as_ref(), limit);
    let mut retries = 0;
    let reply = loop {
        // No tools are offered, because the model would use them to continue the work.
        let request = Request {
            messages: &messages,
            tools: &[],
        };
        match turn.watch(state.client.complete(request, notify)).await {
            Ok(reply) => break reply,
            Err(stop) if is_overflow(&stop) && retries < MAX_OVERFLOW_RETRIES => {
                // The request for a summary was itself too long, so try one of half the size.
                messages = summary_request(middle, turn.request.as_ref(), tokens(&messages) / 2);
                retries += 1;
            }
            Err(Stop::Failed(error)) => return Err(could_not_compact(&error.to_string())),
            Err(stop) => return Err(stop),
        }
    };
    turn.count_tokens(reply.usage);

    let text = reply.message.main_text().trim();
    if text.is_empty() || reply.flaw.is_some() {
        return Err(could_not_compact(
            "the model wrote no summary, or only part of one",
        ));
    }
    let mut summary = [Message::user(text)];
    shrink(&mut summary, room.min(MAX_SUMMARY_TOKENS));
    Ok(Message::of_kind(
        Kind::Summary,
        format!("{HEADING}{}", summary[0].text()),
    ))
}

fn could_not_compact(why: &str) -> Stop {
    Stop::Failed(anyhow!(
        "could not compact: {why}. The history is intact; try again, or /new"
    ))
}

/// Builds the request for a summary, in about `limit` tokens. The messages of `middle` are written
/// out as one text, and the longest of them are shortened most.
fn summary_request(middle: &[Message], request: Option<&Message>, limit: usize) -> [Message; 2] {
    let transcribe = |message: &Message| {
        let calls = message
            .calls
            .iter()
            .map(|call| format!(" [{} {}]", call.name, call.arguments));
        Message::user(format!(
            "{:?}: {}{}\n",
            message.role,
            message.text(),
            String::from_iter(calls)
        ))
    };
    // Each line is held in a `Message` so that `shrink` can shorten it. The lines get three
    // quarters of the limit, which leaves room for the instructions and the reply.
    let mut lines: Vec<Message> = middle.iter().map(transcribe).collect();
    shrink(&mut lines, limit * 3 / 4);
    let text: String = lines.iter().map(Message::main_text).collect();
    let mut question = format!("<conversation>\n{text}</conversation>\n");
    if let Some(request) = request {
        // The request is not in `middle`, but what is worth keeping depends on it.
        let start = text::one_line(request.main_text(), limit / 16);
        question += &format!("The agent is now working on this request: {start}\n");
    }
    question += "Write the summary.";
    let mut messages = [Message::system(INSTRUCTIONS), Message::user(question)];
    // Very many short lines can still be too long together, so the joined text is shortened too.
    shrink(&mut messages[1..], limit);
    messages
}
