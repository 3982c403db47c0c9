//! Records the changes that calls make to files, so that `/undo` can take them back. A *checkpoint*
//! is the record of one turn's changes. We can't know which files a command will change, so the
//! workspace is scanned just before and just after each call that may change it.

use crate::ending::Stop;
use crate::frontend::Event;
use crate::grants::Reach;
use crate::permissions::Decision;
use crate::state::State;
use crate::tool::{Action, Risk, Tool};
use crate::turn::Turn;
use checkpoints::{Journal, OpenTurn, Recording, Scope};
use common::ToolCall;
use text::name_some;

/// The most files that one warning names.
const MAX_NAMED: usize = 6;

impl State {
    /// The journal, which stores the checkpoints.
    pub fn journal(&self) -> &Journal {
        &self.history.store.journal
    }

    /// Starts a checkpoint called `title`. All the changes until the returned value is dropped
    /// belong to it, and one `/undo` takes them back together.
    pub fn start_checkpoint(&mut self, title: &str) -> OpenTurn {
        let session = &mut self.history;
        session.store.journal.start_turn(&session.id, title)
    }
}

/// Whether a call of `tool` may change files in the workspace. We list the kinds of tool that
/// can't, so that a new tool is recorded by default.
///
/// Calls that run side by side are not recorded, because a subagent records its own calls.
fn may_change_files(tool: &Tool, state: &State) -> bool {
    // To wait for a background command is to let that command work.
    let tool = tool.goes_with.as_deref().unwrap_or(tool);
    let stays_elsewhere = matches!(
        tool.reach,
        Reach::SaveNotes | Reach::Schedule | Reach::Groups
    );
    state.grants.risk_of(tool) != Risk::Read && !stays_elsewhere
}

/// What an action may change: one file if that is known, or else the whole workspace.
fn scope_of(action: &Action) -> Scope {
    action.change.as_ref().map_or(Scope::Workspace, Scope::of)
}

/// Returns a line for the question about a call, which says what `/undo` could not take back. It is
/// empty if there is nothing to say.
pub async fn warning(
    tool: &Tool,
    action: &Action,
    decision: &Decision,
    state: &State,
    turn: &Turn,
) -> String {
    // Finding out may need a scan of every file, which is wasted if nobody will read the question.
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

/// Returns the same kind of line for the commands that check a plan's steps. The user approves
/// those commands together with the plan.
pub async fn warning_for_checks(plan: &str, state: &State) -> String {
    describe_left_out(Scope::Workspace, true, plan, state).await
}

/// Names the files in `scope` of which the journal keeps no copy. `preview` is the text that
/// describes the work to the user.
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
            // Only the first names are shown, so those that the preview mentions go first. They get
            // the key `false`, which sorts before `true`.
            names.sort_by_key(|name| !preview.contains(name.trim_end_matches('/')));
            format!(
                "/undo can't take back a change to {}.\n",
                name_some(&names, MAX_NAMED)
            )
        }
        Err(error) => format!("/undo can't take this back: {error:#}.\n"),
    }
}

/// Scans the files before a call that may change them. If the scan fails, the call still goes
/// ahead, and the user is told that it can't be undone.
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

/// Scans the files again after the call, and records what has changed.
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
