//! The terminal: lines go to the conversation, and `view` puts what comes back on the screen.

mod view;

pub use view::Terminal;

use crate::commands::COMMANDS;
use crate::conversation::Conversation;
use crate::response::Response;
use repl::{Prompt, exit_status};
use term::Style;

impl Terminal {
    /// Returns the exit status.
    pub async fn run(&self, mut conversation: Conversation) -> u8 {
        let tools = conversation.agent.registry.tools.iter();
        let off = tools.filter(|tool| tool.why_off(&conversation.state).is_some());
        self.show_greeting(off.map(|tool| &tool.spec.name));
        let mut status = 0;
        while let Some(line) = self.user.next_line(&prompt) {
            status = match conversation.handle(&line).await {
                Ok(response) if response.leaves => break,
                Ok(response) => self.show_response(&response),
                Err(error) => self.user.input().show_error(&error),
            };
            // Lets a request that was stopped hang up, or the model would write on while you type.
            tokio::task::yield_now().await;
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

fn prompt() -> Prompt {
    Prompt::completing(COMMANDS.iter().map(|(name, _)| *name))
}
