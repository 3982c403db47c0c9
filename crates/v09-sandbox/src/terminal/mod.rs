//! The terminal: lines go to the conversation, and `view` puts what comes back on the screen.

mod plan;
mod view;

use crate::commands::COMMANDS;
use crate::conversation::Conversation;
use crate::state::State;
use common::run::Console;
use common::term::{self, Prompt};

/// Returns the exit status.
pub async fn run(console: &Console, mut conversation: Conversation) -> u8 {
    let tools = conversation.agent.registry.tools.iter();
    let off = tools.filter(|tool| tool.why_off(&conversation.state).is_some());
    let is_planning = conversation.state.is_planning();
    if is_planning {
        console.show_response(&conversation.describe_mode());
    }
    // A plan switches tools on and off by itself, and no flag would change that.
    let off = off.filter(|tool| !is_planning && tool.phase.is_none());
    console.show_greeting(off.map(|tool| &tool.spec.name));
    console.allow_steering();
    let mut status = conversation.offer_plan().await.unwrap_or_else(show_error);
    while let Some(line) = console.next_line(|| prompt(&conversation)) {
        status = match conversation.handle(&line).await {
            Ok(response) if response.leaves => break,
            Ok(response) => console.show_response(&response),
            Err(error) => console.show_error(&error),
        };
        // Lets a request that was stopped hang up, or the model would write on while you type.
        tokio::task::yield_now().await;
    }
    let State { history: session, client, workspace, .. } = &conversation.state;
    if session.is_stored() && !console.is_temporary() {
        let mut flags = vec!["--resume", &session.id];
        if conversation.state.sandbox.is_some() {
            flags.push("--sandbox"); // or its guards would be lost on the way back
        }
        console.show_way_back(client, workspace, &flags);
    }
    console.exit_status(status)
}

/// For a run that could not start. Returns the exit status for bad usage.
pub fn show_error(error: anyhow::Error) -> u8 {
    term::error(&error);
    2
}

fn prompt(conversation: &Conversation) -> Prompt {
    let mut prompt = Prompt::completing(COMMANDS.iter().map(|(name, _)| *name));
    prompt.completions.extend(conversation.session_completions());
    prompt.completions.extend(conversation.skill_completions());
    prompt.completions.extend(conversation.agent_completions());
    prompt.label = if conversation.state.is_planning() { "plan" } else { "" };
    prompt.shift_tab = Some("/plan");
    prompt
}
