//! What can't be prevented can often be taken back. We can't know which files a command will touch,
//! so the workspace is looked at just before and just after each call that may change it.

use crate::frontend::Event;
use crate::registry::{Action, Risk, Tool};
use crate::state::State;
use crate::stop::Stop;
use crate::turn::Turn;
use checkpoints::{Recording, Scope};
use common::ToolCall;
use text::name_some;

/// Any other tool that is not a read is taken to change files, so a new one is covered unasked.
const TOUCH_NO_FILES: [&str; 3] = ["memory_save", "schedule_task", "send_message"];
const MAX_NAMED: usize = 6;

/// A line for the question about a call, on what `/undo` could not take back. It may be empty.
pub async fn warning(tool: &Tool, action: &Action, turn: &Turn<'_>) -> String {
    let state = &turn.state;
    let name = tool.spec.name.as_str();
    let changes_nothing = tool.risk_in(state) == Risk::Read || TOUCH_NO_FILES.contains(&name);
    // Finding out takes a look at every file, which is wasted if no question will be asked.
    let is_answered = state.frontend.assumes_yes()
        || state.trusted.borrow().contains(name)
        || turn.approved.contains(&name);
    if changes_nothing || is_answered && !action.needs_a_person {
        return String::new();
    }
    let is_confined = tool.is_confined && !action.needs_a_person;
    let describing = describe_reach(action.scope.clone(), is_confined, &action.preview, state);
    turn.watch(async { anyhow::Ok(describing.await) }).await.unwrap_or_default()
}

/// That line, for work within `scope` that the user knows by its `preview`.
pub async fn describe_reach(
    scope: Scope,
    is_confined: bool,
    preview: &str,
    state: &State,
) -> String {
    match state.journal.left_out(&state.workspace, scope, is_confined).await {
        Ok(names) if names.is_empty() => String::new(),
        Ok(mut names) => {
            // The list is cut short, so those that the preview mentions go first.
            names.sort_by_key(|name| !preview.contains(name.trim_end_matches('/')));
            format!("/undo can't take back a change to {}.\n", name_some(&names, MAX_NAMED))
        }
        Err(error) => format!("/undo can't take this back: {error:#}.\n"),
    }
}

/// A call that the user has approved goes ahead even with no checkpoint, but not in silence.
pub async fn begin(call: &ToolCall, action: &Action, turn: &Turn<'_>) -> Option<Recording> {
    if TOUCH_NO_FILES.contains(&call.name.as_str()) {
        return None;
    }
    let scope = action.scope.clone();
    let recording = turn.watch(turn.state.journal.begin(&turn.state.workspace, scope)).await;
    if let Err(Stop::Failed(error)) = &recording {
        warn(error, turn);
    }
    recording.ok()
}

pub async fn end(recording: Option<Recording>, turn: &Turn<'_>) {
    let Some(recording) = recording else { return };
    if let Err(error) = recording.end().await {
        warn(&error, turn);
    }
}

fn warn(error: &anyhow::Error, turn: &Turn) {
    turn.show(Event::Caution(&format!("/undo can't take this back: {error:#}")));
}
