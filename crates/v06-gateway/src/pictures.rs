//! Pictures. A picture is a part of a message, like a text. It may come with the user's message or as
//! a tool's result, and the client writes it in the form that the server's protocol wants.
//!
//! It costs as much as a few pages of text, and every later request pays for it again. So pictures are
//! the first thing to go when the context window is full.

use crate::context_window;
use crate::ending::Stop;
use crate::frontend::Event;
use crate::memory::compaction;
use crate::state::State;
use crate::turn::Turn;
use anyhow::Result;
use common::{Message, Part, Role};
use workspace_files::{Workspace, mentions};

const MAX_ATTACHED: usize = 10;
const CANNOT_SEE: &str = "You can't see pictures. Do not guess what it shows: say so.";
const DROPPED: &str = "It was dropped to make room. If you need it, get it again.";

#[derive(clap::Args)]
#[group(skip)]
pub struct Flags {
    /// Whether the model is sent pictures [default: on, unless it is known not to see them]
    #[arg(long, value_enum)]
    pub vision: Option<Vision>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Vision {
    On,
    Off,
}

/// Reads a picture for someone who can't ask the user, so one that may hold secrets is refused.
pub async fn read(path: &str, workspace: &Workspace) -> Result<Part> {
    let reading = workspace.prepare_read(path).await.unless_secret();
    documents::prepare_picture(path, reading.bytes().await?).await
}

/// If the newest message is the user's, and names pictures with `@`, adds a message that shows them.
pub async fn attach_mentioned(state: &mut State) {
    let request = state.history.last().map_or("", Message::request).to_owned();
    let mut pictures = Vec::new();
    for path in mentions::marked_pictures(&request, &state.workspace) {
        if pictures.len() == MAX_ATTACHED {
            state.show(Event::Notice(&format!(
                "Only the first {MAX_ATTACHED} pictures are attached."
            )));
            break;
        }
        match read(path, &state.workspace).await {
            Ok(picture) => {
                state.show(Event::Notice(&format!("Attached {path} (a picture).")));
                pictures.push(picture);
            }
            Err(error) => state.show(Event::Notice(&format!("Not attached: {error:#}"))),
        }
    }
    if !pictures.is_empty() {
        let mut message = Message::user("");
        message.parts = pictures;
        state.history.push(message);
    }
}

/// Call before each request. It stores new pictures, and drops old ones if there is no room for them.
pub async fn prepare(state: &mut State, turn: &mut Turn) -> Result<(), Stop> {
    if !state.history.iter().any(has_pictures) {
        return Ok(());
    }
    turn.save_history(state).await?;
    state.history.sync_pictures().await?;
    let new = start_of_new_messages(&state.history);
    if state.client.sees_pictures() {
        return make_room(new, state, turn).await;
    }

    // The client leaves the pictures out, and says so in the request. They stay in the history, since
    // the next model may see.
    if state.history[new..].iter().any(has_pictures) {
        let model = state.client.model();
        state.show(Event::Warning(&format!(
            "{model} can't see pictures, so it is only told that there was one. If it can, use --vision on."
        )));
    }
    make_room(state.history.len(), state, turn).await
}

/// Where the messages begin that the model has not had a look at yet.
fn start_of_new_messages(history: &[Message]) -> usize {
    let is_a_reply = |message: &Message| message.role == Role::Assistant;
    history.iter().rposition(is_a_reply).unwrap_or(0)
}

/// If the window is full, drops the pictures in the first `end` messages. Compaction comes next, and
/// may then have nothing to do.
async fn make_room(end: usize, state: &mut State, turn: &mut Turn) -> Result<(), Stop> {
    let tools = state.registry.specs(&state.grants);
    let before = compaction::size(&tools, state);
    let is_full = before >= context_window::limit(context_window::usable(&state.client));
    if !is_full || !state.history[..end].iter().any(has_pictures) {
        return Ok(());
    }

    let remark = if state.client.sees_pictures() {
        DROPPED
    } else {
        CANNOT_SEE
    };
    drop_pictures_before(end, remark, state, turn).await?;
    turn.progress.seen.clear(); // to read one of them again is not a repetition
    let after = compaction::size(&tools, state);
    state.show(Event::Notice(&format!(
        "Dropped old pictures, from {before} to {after} tokens."
    )));
    Ok(())
}

/// Puts `remark` in the place of each picture in the first `end` messages that the model sees.
async fn drop_pictures_before(
    end: usize,
    remark: &str,
    state: &mut State,
    turn: &mut Turn,
) -> Result<()> {
    let mut view = state.history.to_vec();
    for message in &mut view[..end] {
        // Compaction finds the turn's request by comparing, so the turn's copy must change with it.
        let is_the_request = turn.request.as_ref() == Some(&*message);
        message.drop_pictures(remark);
        if is_the_request {
            turn.request = Some(message.clone());
        }
    }
    state.history.replace_view(view).await?;
    state.last_request = Default::default();
    Ok(())
}

fn has_pictures(message: &Message) -> bool {
    message.pictures().next().is_some()
}
