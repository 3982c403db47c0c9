//! The terminal. This file reads lines and gives them to the conversation. `view` is the frontend,
//! through which the conversation shows its events and asks its questions.

mod view;

pub use view::Terminal;

use crate::app::Args;
use crate::conversation::Conversation;
use crate::ending::Ending;
use crate::permissions::why_off;
use crate::response::Response;
use anyhow::Result;
use repl::Prompt;
use tasks::Fault;
use term::Style;

impl Terminal {
    /// Handles lines until there are no more, or the user leaves.
    pub async fn run(&self, mut conversation: Conversation, args: &Args) -> Result<Ending> {
        self.follow_flags(&mut conversation, args).await?;
        self.show_greeting(&conversation);
        let mut ending = Ending::Done;
        loop {
            // This is a closure, because the prompt is needed only if a person is typing.
            let make_prompt = || prompt(&conversation);
            let Some(line) = self.user.next_line(&make_prompt) else {
                break;
            };
            ending = match conversation.handle(line).await {
                Ok(response) if response.leaves => break,
                Ok(response) => show_response(&response),
                Err(error) => self.show_line_error(&error),
            };
            // A request that was stopped can hang up now. Otherwise the model would go on writing,
            // and be paid for it, while you type.
            tokio::task::yield_now().await;
        }
        self.show_way_back(&conversation.state);
        Ok(self.ending_of_run(ending))
    }

    /// Acts on the flags that say how the conversation is to begin.
    async fn follow_flags(&self, conversation: &mut Conversation, args: &Args) -> Result<()> {
        conversation.is_scripted = !self.user.input().is_chat();
        if args.sessions.continue_latest || args.sessions.resume.is_some() {
            let mut id = args.sessions.resume.clone();
            // A person wants their last chat, and not a task that a script has run since.
            if id.is_none() && !conversation.is_scripted {
                let store = &conversation.state.history.store;
                id = store.run(|store| store.last_chat()).await?;
            }
            let recap = conversation.resume(id.as_deref()).await?;
            show_response(&Response::text(recap));
        }
        Ok(())
    }

    /// The end of the banner.
    fn show_greeting(&self, conversation: &Conversation) {
        let state = &conversation.state;
        let mut off = Vec::new();
        for tool in &state.registry.tools {
            if why_off(tool, &state.grants).is_some() {
                off.push(tool.spec.name.as_str());
            }
        }
        if !off.is_empty() {
            let line = format!("off: {} (see --allow and --tools)", off.join(", "));
            term::line(Style::Dim, &line);
        }
        if self.user.input().is_chat() {
            term::line(
                Style::Dim,
                "/help lists the commands; Esc or Ctrl-C stops a turn",
            );
        }
    }

    /// For a line that could not be carried out. A `Fault` is the machine's, such as a full disk.
    fn show_line_error(&self, error: &anyhow::Error) -> Ending {
        self.user.input().show_error(error);
        if error.is::<Fault>() {
            Ending::Failed
        } else {
            Ending::Refused
        }
    }

    /// How the whole run has ended, given how its last line did. A person has seen each ending for
    /// themselves, but a script has only this to go by.
    fn ending_of_run(&self, last_line: Ending) -> Ending {
        let input = self.user.input();
        if input.was_interrupted() && !input.is_chat() {
            Ending::Interrupted
        } else if term::has_lost_output() {
            Ending::Failed
        } else if input.is_chat() {
            Ending::Done
        } else if last_line != Ending::Done {
            last_line
        } else if input.has_skipped_a_line() {
            Ending::Refused
        } else if input.has_refused_a_call() {
            Ending::NobodyToAsk
        } else {
            Ending::Done
        }
    }
}

fn show_response(response: &Response) -> Ending {
    term::table(response.rows.iter().map(|(name, text)| (name, text)));
    for line in response.text.lines() {
        term::line(Style::Dim, line);
    }
    response.ending
}

/// For a run that could not start.
pub fn show_error(error: anyhow::Error) -> Ending {
    term::error(&error);
    Ending::Refused
}

fn prompt(conversation: &Conversation) -> Prompt {
    Prompt {
        completions: conversation.completions(),
        ..Prompt::default()
    }
}
