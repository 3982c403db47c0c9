//! What can't be prevented can often be taken back. We can't know which files a command will touch,
//! so the workspace is looked at just before and just after each call that may change it.

use crate::ending::Stop;
use crate::frontend::Event;
use crate::permissions::Decision;
use crate::state::State;
use crate::tool::{Action, Reach, Risk, Tool};
use crate::turn::Turn;
use checkpoints::{Journal, OpenTurn, Recording, Scope};
use common::ToolCall;
use text::name_some;

const MAX_NAMED: usize = 6;

impl State {
    pub fn journal(&self) -> &Journal {
        &self.history.store.journal
    }

    /// Until the result is dropped, all changes belong together, and one `/undo` takes them back.
    pub fn start_checkpoint(&mut self, title: &str) -> OpenTurn {
        let session = &mut self.history;
        session.store.journal.start_turn(&session.id, title)
    }
}

/// We list what can't change files and not what can, so that a new tool is covered by default.
/// Calls that run side by side are not recorded: a subagent records its own calls.
fn may_change_files(tool: &Tool, state: &State) -> bool {
    let stays_elsewhere = matches!(
        tool.reach,
        Reach::SaveNotes | Reach::Schedule | Reach::Groups
    );
    state.grants.risk_of(tool) != Risk::Read && !stays_elsewhere
}

/// What an action may change: one file if that is known, or else any.
fn scope_of(action: &Action) -> Scope {
    action.change.as_ref().map_or(Scope::Workspace, Scope::of)
}

/// A line for the question about a call, on what `/undo` could not take back. It may be empty.
pub async fn warning(
    tool: &Tool,
    action: &Action,
    decision: &Decision,
    state: &State,
    turn: &Turn,
) -> String {
    // Finding out takes a look at every file, which is wasted if nobody will read the question.
    let will_be_read = match decision {
        Decision::AskAPerson => true,
        Decision::Ask { .. } => !state.grants.assumes_yes,
        Decision::Run | Decision::Refuse(_) => false,
    };
    if !will_be_read || !may_change_files(tool, state) {
        return String::new();
    }
    let is_confined = tool.is_confined && !action.is_unconfined;
    let describing = describe_left_out(scope_of(action), is_confined, &action.preview, state);
    // `watch` needs a `Result`. `anyhow::Ok` is `Ok` with anyhow's type of error.
    turn.watch(async { anyhow::Ok(describing.await) })
        .await
        .unwrap_or_default()
}

/// The same line for the checks of a plan, which are approved together with it.
pub async fn warning_for_checks(plan: &str, state: &State) -> String {
    describe_left_out(Scope::Workspace, true, plan, state).await
}

/// `preview` is how the user knows the work.
async fn describe_left_out(
    scope: Scope,
    is_confined: bool,
    preview: &str,
    state: &State,
) -> String {
    match state
        .journal()
        .left_out(&state.workspace, scope, is_confined)
        .await
    {
        Ok(names) if names.is_empty() => String::new(),
        Ok(mut names) => {
            // The list is cut short, so those that the preview mentions go first.
            names.sort_by_key(|name| !preview.contains(name.trim_end_matches('/')));
            format!(
                "/undo can't take back a change to {}.\n",
                name_some(&names, MAX_NAMED)
            )
        }
        Err(error) => format!("/undo can't take this back: {error:#}.\n"),
    }
}

/// The look before a call. If it fails, a call that the user has approved still goes ahead, and they
/// are told that it has no checkpoint.
pub async fn begin(
    call: &ToolCall,
    action: &Action,
    state: &State,
    turn: &Turn,
) -> Option<Recording> {
    let tool = state.registry.find(&call.name, &state.grants).ok()?;
    if !may_change_files(tool, state) {
        return None;
    }
    let recording = turn
        .watch(state.journal().begin(&state.workspace, scope_of(action)))
        .await;
    if let Err(Stop::Failed(error)) = &recording {
        warn(error, state);
    }
    recording.ok()
}

/// The look after it.
pub async fn end(recording: Option<Recording>, state: &State) {
    let Some(recording) = recording else { return };
    if let Err(error) = recording.end().await {
        warn(&error, state);
    }
}

fn warn(error: &anyhow::Error, state: &State) {
    state.show(Event::Caution(&format!(
        "/undo can't take this back: {error:#}"
    )));
}
