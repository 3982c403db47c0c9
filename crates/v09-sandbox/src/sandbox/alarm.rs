//! The system can protect only what exists. A command can still make a `.mcp.json` where there was
//! none, or a whole new repository with hooks of its own. We can't prevent that, so we look.

use crate::frontend::Event;
use crate::turn::Turn;
use text::clip;

/// Call after each action, however it has ended.
pub async fn look_again(turn: &Turn<'_>) {
    let before = turn.survey.take();
    let (Some(before), Some(sandbox)) = (before, &turn.state.sandbox) else { return };
    let changes = match sandbox.changes_since(before).await {
        Ok(paths) => paths.join(", "),
        Err(error) => format!("we can't tell what ({error:#})"),
    };
    if !changes.is_empty() {
        turn.show(Event::Caution(&format!(
            "That command made, moved or replaced what the sandbox protects: {}\nGit, editors and \
             agents take orders from such files. Read them before you use any of those here.",
            clip(&changes, 1000)
        )));
    }
}
