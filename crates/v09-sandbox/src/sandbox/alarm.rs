//! The operating system can protect only paths that exist. A command can still make a `.mcp.json`
//! where there was none, or a whole new repository with hooks of its own. We can't prevent that, so
//! we check afterwards, and warn the user.

use crate::frontend::Event;
use crate::state::State;
use crate::tool::Pending;
use anyhow::Result;
use confinement::{Protections, Sandbox};
use std::rc::Rc;
use text::clip;
use tokio::sync::oneshot::Receiver;

/// Lists the protected paths that a command has changed. `before` receives what was protected when
/// the command began. Nothing is sent if the command never began or could only read, and then the
/// list is empty.
pub async fn changed_paths(
    before: Receiver<Protections>,
    sandbox: Rc<Sandbox>,
) -> Result<Vec<String>> {
    match before.await {
        Ok(before) => sandbox.changes_since(before).await,
        Err(_) => Ok(Vec::new()),
    }
}

/// Awaits an action's alarm, and warns the user if it names any path or the check fails. Call this
/// after the action's work, however that work has ended.
pub async fn warn_of_changes(alarm: Option<Pending<Vec<String>>>, state: &State) {
    if let Some(alarm) = alarm {
        warn("That command", alarm.await, state);
    }
}

/// The same for what has changed while background commands were running. Call it after each line.
pub async fn check_background(state: &State) {
    if let Some(sandbox) = &state.sandbox
        && !state.background.all().is_empty()
    {
        let changes = sandbox.changes_in_background(&state.workspace).await;
        warn("A background command, or you,", changes, state);
    }
}

fn warn(who: &str, changes: Result<Vec<String>>, state: &State) {
    let changes = match changes {
        Ok(paths) => paths.join(", "),
        Err(error) => format!("we can't tell what ({error:#})"),
    };
    if !changes.is_empty() {
        state.show(Event::Caution(&format!(
            "{who} made, moved or replaced what the sandbox protects: {}\nGit, editors and \
             agents take orders from such files. Read them before you use any of those here.",
            clip(&changes, 1000)
        )));
    }
}
