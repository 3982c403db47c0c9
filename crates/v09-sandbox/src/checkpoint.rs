//! What can't be prevented can often be taken back. We can't know which files a command will touch,
//! so the workspace is looked at just before and just after each call that may change it.

use crate::frontend::Event;
use crate::registry::Action;
use crate::turn::Turn;
use common::host::undo::{Recording, Scope};
use common::llm::ToolCall;
use common::run::Stop;

/// Any other tool that is not a read is taken to change files, so a new one is covered unasked.
const TOUCH_NO_FILES: [&str; 3] = ["memory_save", "schedule_task", "send_message"];

/// A call that the user has approved goes ahead even with no checkpoint, but not in silence.
pub async fn begin(call: &ToolCall, action: &Action, turn: &Turn<'_>) -> Option<Recording> {
    if TOUCH_NO_FILES.contains(&call.name.as_str()) {
        return None;
    }
    let scope = action.file.clone().map_or(Scope::Workspace, Scope::File);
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
