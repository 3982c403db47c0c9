//! Each line is a slash command or a message. A command never prints: it returns what to show.

mod compact;
mod jobs;
mod notes;
mod plan;
mod sessions;
mod skills;
mod switches;

use crate::conversation::Conversation;
use crate::frontend::Event;
use crate::response::Response;
use anyhow::Result;
use repl::{parse_command, refuse_command};

pub const COMMANDS: &[(&str, &str)] = &[
    ("/help", "list these commands"),
    ("/tools", "list the tools and their risk"),
    ("/status", "show the model, the limits and the tokens used"),
    ("/model", "[NAME]: show the model, or switch to another of this provider's"),
    ("/clear", "start a new conversation"),
    ("/new", "the same; the old one stays stored"),
    ("/sessions", "list this workspace's conversations"),
    ("/resume", "ID: go back to one"),
    ("/delete", "ID: delete one"),
    ("/compact", "summarise the middle of this one"),
    ("/memory", "list the saved notes"),
    ("/forget", "N: delete a note"),
    ("/skills", "list the skills"),
    ("/skill", "NAME [arguments]: load one"),
    ("/unskill", "[NAME]: take one, or all, out of the model's view"),
    ("/plan", "[on|off|go|TASK]: plan mode (also Shift+Tab); go takes up an unfinished plan"),
    ("/jobs", "list the scheduled jobs"),
    ("/cancel", "ID: delete one"),
    ("/stop", "end the work that is under way"),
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
            Some(("/clear" | "/new", "")) => self.start_anew().map(Response::text),
            Some(("/sessions", argument)) => self.list_sessions(argument),
            Some(("/resume", id)) => {
                let recap = self.resume(Some(id))?;
                self.state.frontend.show(Event::Info(&recap));
                self.load_plan()?;
                if self.state.is_planning() {
                    self.state.frontend.show(Event::Info(&self.describe_mode().text));
                }
                self.offer_plan().await.map(Response::status)
            }
            Some(("/delete", id)) => self.delete(id).await,
            Some(("/compact", "")) => Ok(self.compact().await),
            Some(("/memory", "")) => self.list_notes(),
            Some(("/forget", number)) => self.forget(number).await,
            Some(("/skills", "")) => Ok(self.list_skills()),
            Some(("/skill", argument)) => self.use_skill(argument).await,
            Some(("/unskill", name)) => self.end_skill(name),
            Some(("/plan", argument)) => self.plan_command(argument).await,
            Some(("/jobs", "")) => self.list_jobs(),
            Some(("/cancel", id)) => self.cancel_job(id),
            // During a turn, the frontend acts on it without asking us.
            Some(("/stop", "")) => Ok(Response::text("Nothing is running.")),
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
            ("cached", format!("{} of the tokens in", self.state.usage.borrow().cached)),
            ("window", self.window_use()),
            ("messages", self.state.history.view().len().to_string()),
            ("session", self.state.history.id.clone()),
        ])
    }
}
