//! When the view no longer fits the window, the model's own summary takes the place of its middle.

use super::cut::{Cut, SUMMARY, cut, shrink, tokens};
use super::recall::recall_files;
use crate::frontend::Event;
use crate::skills::activation;
use crate::state::State;
use crate::stop::Stop;
use crate::turn::Turn;
use crate::window;
use anyhow::anyhow;
use common::{Error, Message, Request, ToolSpec};

const INSTRUCTIONS: &str = include_str!("summary.md");
pub const MAX_OVERFLOW_RETRIES: usize = 4;
/// After a very long request, this much is taken from the room for the reply.
const MIN_ROOM: usize = 200;
const MAX_SUMMARY_TOKENS: usize = 2000;

/// The size of the next request.
pub fn size(tools: &[ToolSpec], state: &State) -> usize {
    state.gauge.get().measure(Request { messages: state.history.view(), tools })
}

/// Whether the provider has refused a request as too long.
pub fn is_overflow(stop: &Stop) -> bool {
    let Stop::Failed(error) = stop else { return false };
    matches!(error.downcast_ref(), Some(Error::Overflow(_)))
}

pub fn add_advice(stop: Stop) -> Stop {
    if !is_overflow(&stop) {
        return stop;
    }
    Stop::Failed(anyhow!("{stop}. Give the model's real window with --context-window"))
}

/// Compacts if the window is nearly full, and refuses a request that would not fit even so.
pub async fn make_room(
    request: &Message,
    tools: &[ToolSpec],
    turn: &mut Turn<'_>,
) -> Result<(), Stop> {
    let window = turn.state.client.window();
    if size(tools, turn.state) < window::limit(window) {
        return Ok(());
    }
    compact(window::limit(window), Some(request), tools, turn).await?;
    let size = size(tools, turn.state);
    if size > window {
        return Err(Stop::Failed(anyhow!(
            "the request needs about {size} tokens and the window holds {window}. Raise \
             --context-window if the model allows, send less, or offer fewer --tools"
        )));
    }
    Ok(())
}

/// Makes the next request smaller than `limit`, keeping the user's current `request` whole.
/// Returns whether anything changed. On any failure, nothing has.
pub async fn compact(
    limit: usize,
    request: Option<&Message>,
    tools: &[ToolSpec],
    turn: &mut Turn<'_>,
) -> Result<bool, Stop> {
    let estimate = |messages| Request { messages, tools }.estimate_tokens();
    let (view, before) = (turn.state.history.view(), size(tools, turn.state));
    let (view, pinned) = activation::pin(view); // a summary of instructions is not instructions
    let (fixed, rest) = view.split_at(pinned);

    // The cut works in estimates, so it gets less room where the server counts more than we do.
    let limit = limit * (estimate(&view) * 100 / before).clamp(50, 100) / 100;
    let needed = estimate(fixed) + request.map_or(0, Message::estimate_tokens);
    if needed > turn.state.client.window() {
        return Ok(false);
    }
    let room = limit.saturating_sub(needed).max(MIN_ROOM);
    // Part of the room stays free, or the next step would have to compact again.
    let Cut { head, middle, tail } = cut(rest, request, room / 2);
    let summary = match &middle[..] {
        [] => None,
        [only] if only.content.starts_with(SUMMARY) => Some(only.clone()),
        _ => Some(summarise(&middle, limit, room / 4, turn).await?),
    };
    let shorter = [fixed, &head, summary.as_slice(), &tail].concat();
    if shorter[fixed.len()..] == *rest {
        return Ok(false);
    }
    turn.state.history.replace_view(shorter)?;
    turn.state.gauge.take();
    recall_files(turn.state.history.view(), &turn.state.workspace);
    turn.progress.borrow_mut().forget_results();
    let summary = summary.as_ref().map(|it| it.content.trim_start_matches(SUMMARY));
    turn.show(Event::Compacted { before, after: size(tools, turn.state), summary });
    Ok(true)
}

async fn summarise(
    middle: &[Message],
    limit: usize,
    room: usize,
    turn: &Turn<'_>,
) -> Result<Message, Stop> {
    let notify = |notice: &str| turn.show(Event::Notice(notice));
    notify("Summarising the middle of the conversation to make room.");
    let (mut messages, mut retries) = (summary_request(middle, limit), 0);
    let reply = loop {
        // With tools, the model would carry on working.
        let request = Request { messages: &messages, tools: &[] };
        match turn.watch(turn.state.client.complete(request, notify)).await {
            Ok(reply) => break reply,
            Err(stop) if is_overflow(&stop) && retries < MAX_OVERFLOW_RETRIES => {
                messages = summary_request(middle, tokens(&messages) / 2);
                retries += 1;
            }
            Err(Stop::Failed(error)) => return Err(could_not_compact(&error.to_string())),
            Err(stop) => return Err(stop),
        }
    };
    turn.count_tokens(reply.usage);
    let mut summary = [Message::user(reply.message.content.trim())];
    if summary[0].content.is_empty() || reply.flaw.is_some() {
        return Err(could_not_compact("the model wrote no summary, or only part of one"));
    }
    shrink(&mut summary, room.min(MAX_SUMMARY_TOKENS));
    Ok(Message::user(SUMMARY.to_owned() + &summary[0].content))
}

fn could_not_compact(why: &str) -> Stop {
    Stop::Failed(anyhow!("could not compact: {why}. The history is intact; try again, or /new"))
}

/// The middle as one text to read, in about `limit` tokens. The longest messages lose most.
fn summary_request(middle: &[Message], limit: usize) -> [Message; 2] {
    let transcribe = |message: &Message| {
        let calls = message.calls.iter().map(|call| format!(" [{} {}]", call.name, call.arguments));
        Message::user(format!(
            "{:?}: {}{}\n",
            message.role,
            message.content,
            String::from_iter(calls)
        ))
    };
    let mut lines: Vec<Message> = middle.iter().map(transcribe).collect();
    shrink(&mut lines, limit * 3 / 4);
    let text: String = lines.iter().map(|line| line.content.as_str()).collect();
    let question = format!("<conversation>\n{text}</conversation>\nWrite the summary.");
    let mut messages = [Message::system(INSTRUCTIONS), Message::user(question)];
    shrink(&mut messages[1..], limit);
    messages
}
