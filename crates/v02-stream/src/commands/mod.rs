//! Each line is a slash command or a message. A command never prints: it returns what to show.

mod switches;

use crate::conversation::Conversation;
use crate::response::Response;
use anyhow::Result;
use repl::{parse_command, refuse_command};

pub const COMMANDS: &[(&str, &str)] = &[
    ("/help", "list these commands"),
    ("/tools", "list the tools and their risk"),
    ("/status", "show the model, the limits and the tokens used"),
    ("/model", "[NAME]: show the model, or switch to another of this provider's"),
    ("/clear", "start a new conversation"),
    ("/stream", "on|off: show replies as they arrive"),
    ("/think", "on|off: let the model think before it answers"),
    ("/exit", "leave (also /quit and Ctrl-D)"),
];

impl Conversation {
    /// A frontend gives every line to this.
    pub async fn handle(&mut self, line: &str) -> Result<Response> {
        self.state.trace.input(line);
        match parse_command(line) {
            None => self.message(line).await,
            Some(("/help", "")) => Ok(Response::table(COMMANDS.iter().copied())),
            Some(("/tools", "")) => Ok(self.list_tools()),
            Some(("/status", "")) => Ok(self.status()),
            Some(("/model", name)) => self.state.client.switch_model(name).map(Response::text),
            Some(("/clear", "")) => {
                self.state.history.truncate(1); // the system prompt stays
                self.state.workspace.forget_reads();
                Ok(Response::text("Started a new conversation."))
            }
            Some(("/stream", argument)) => self.switch_streaming(argument),
            Some(("/think", argument)) => self.switch_thinking(argument),
            Some(("/exit" | "/quit", "")) => Ok(Response::leave()),
            Some((name, _)) => Err(refuse_command(name, COMMANDS)),
        }
    }

    fn list_tools(&self) -> Response {
        Response::table(self.agent.registry.tools.iter().map(|tool| {
            let risk = format!("{:?}", tool.risk).to_lowercase();
            match tool.why_off(&self.state) {
                Some(why) => (&tool.spec.name, format!("{risk:8}  off: {why}")),
                None => (&tool.spec.name, format!("{risk:8}  {}", tool.spec.description)),
            }
        }))
    }

    fn status(&self) -> Response {
        let client = &self.state.client;
        Response::table([
            ("model", format!("{}, {:?} protocol", client.model(), client.protocol())),
            ("limits", self.agent.limits.to_string()),
            ("used", self.state.usage.borrow().to_string()),
            ("messages", self.state.history.len().to_string()),
        ])
    }
}
