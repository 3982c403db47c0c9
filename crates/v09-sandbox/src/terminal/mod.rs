//! The terminal: lines go to the conversation, and `view` puts what comes back on the screen.

mod plan;
mod view;

pub use view::Terminal;

use crate::commands::COMMANDS;
use crate::conversation::Conversation;
use crate::response::Response;
use crate::state::State;
use repl::{Prompt, exit_status};
use startup::Mode;
use term::Style;

impl Terminal {
    /// Returns the exit status.
    pub async fn run(&self, mut conversation: Conversation) -> u8 {
        self.has_refused_a_call.set(false); // a question before this was about an MCP server
        let tools = conversation.agent.registry.tools.iter();
        let off = tools.filter(|tool| tool.why_off(&conversation.state).is_some());
        let is_planning = conversation.state.is_planning();
        if is_planning {
            self.show_response(&conversation.describe_mode());
        }
        // A plan switches tools on and off by itself, and no flag would change that.
        let off = off.filter(|tool| !is_planning && tool.phase.is_none());
        self.show_greeting(off.map(|tool| &tool.spec.name));
        self.user.allow_steering();
        let mut status = conversation.offer_plan().await.unwrap_or_else(show_error);
        while let Some(line) = self.user.next_line(&|| prompt(&conversation)) {
            status = match conversation.handle(&line).await {
                Ok(response) if response.leaves => break,
                Ok(response) => self.show_response(&response),
                Err(error) => self.user.input().show_error(&error),
            };
            // Lets a request that was stopped hang up, or the model would write on while you type.
            tokio::task::yield_now().await;
        }
        let State { history: session, client, workspace, .. } = &conversation.state;
        if session.is_stored() && self.mode == Mode::Live {
            let mut flags = vec!["--resume", &session.id];
            if conversation.state.sandbox.is_some() {
                flags.push("--sandbox"); // or its guards would be lost on the way back
            }
            let command = startup::way_back(&self.args, client, workspace, &flags);
            term::unbroken_line(Style::Dim, &format!("To come back: {command}"));
        }
        match self.user.input().exit_status(status) {
            0 if self.has_refused_a_call.get() => exit_status::NOBODY_TO_ASK,
            status => status,
        }
    }

    /// The end of the banner.
    fn show_greeting<'a>(&self, tools_off: impl Iterator<Item = &'a String>) {
        let off: Vec<&str> = tools_off.map(String::as_str).collect();
        if !off.is_empty() {
            term::line(Style::Dim, &format!("off: {} (see --allow and --tools)", off.join(", ")));
        }
        if self.user.input().is_chat() {
            term::line(Style::Dim, "/help lists the commands; Esc or Ctrl-C stops a turn");
        }
    }

    /// Returns its status.
    pub fn show_response(&self, response: &Response) -> u8 {
        term::table(response.rows.iter().map(|(name, text)| (name, text)));
        for diff in &response.diffs {
            term::diff(diff);
        }
        for line in response.text.lines() {
            term::line(Style::Dim, line);
        }
        response.status
    }
}

/// For a run that could not start. Returns the exit status.
pub fn show_error(error: anyhow::Error) -> u8 {
    term::error(&error);
    exit_status::BAD_USAGE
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
