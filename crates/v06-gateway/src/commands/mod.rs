//! The lines that begin with a slash. They are for us, and never go to the model.
//!
//! A command doesn't print. It returns what to show, so that it works in any frontend.

mod compact;
mod jobs;
mod notes;
mod plan;
mod sessions;
mod skills;
mod switches;

use crate::conversation::Conversation;
use crate::permissions::why_off;
use crate::response::Response;
use crate::store::Person;
use anyhow::Result;
use common::Message;
use repl::refuse_command;

/// What `/help` shows.
pub const COMMANDS: &[(&str, &str)] = &[
    ("/help", "list these commands"),
    ("/tools", "list the tools and their risk"),
    (
        "/status",
        "show the model, the tokens used, and where each setting came from",
    ),
    (
        "/model",
        "[NAME]: show the model, or switch to another of this provider's",
    ),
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
    (
        "/unskill",
        "[NAME]: take one, or all, out of the model's view",
    ),
    (
        "/plan",
        "[on|off|go|TASK]: plan mode (also Shift+Tab); go takes up an unfinished plan",
    ),
    ("/jobs", "list the scheduled jobs"),
    ("/run", "ID: try one now"),
    ("/cancel", "ID: delete one"),
    (
        "/stop",
        "end the turn that is under way, or else the background commands",
    ),
    ("/stream", "on|off: show replies as they arrive"),
    (
        "/think",
        "on|off|low|medium|high: let the model think before it answers",
    ),
    ("/exit", "leave (also /quit and Ctrl-D)"),
];

/// These ask neither the model nor the user, so a busy gateway need not make them wait.
pub const QUICK_COMMANDS: &[&str] = &[
    "/help",
    "/tools",
    "/status",
    "/model",
    "/new",
    "/clear",
    "/sessions",
    "/memory",
    "/jobs",
    "/run",
    "/cancel",
    "/stream",
    "/think",
];
/// These may ask the model, so they count against a guest's tokens.
pub const MODEL_COMMANDS: &[&str] = &["/compact", "/skill", "/plan"];

impl Conversation {
    /// `argument` is all that follows the name. It may be empty.
    /// A command that starts a turn also needs the whole `line`, which may have piped input with
    /// it.
    pub async fn run_command(
        &mut self,
        name: &str,
        argument: &str,
        line: &Message,
    ) -> Result<Response> {
        match (name, argument) {
            ("/help", "") => Ok(Response::table(COMMANDS.to_vec())),
            ("/tools", "") => Ok(self.list_tools()),
            ("/status", "") => Ok(self.status()),
            ("/model", model) => self
                .state
                .client
                .switch_model(model)
                .await
                .map(Response::text),
            ("/clear" | "/new", "") => self.start_anew().await,
            ("/sessions", which) => self.list_sessions(which).await,
            ("/resume", id) => self.resume_with_plan(id).await,
            ("/delete", id) => self.delete(id).await,
            ("/compact", "") => Ok(self.compact().await),
            ("/memory", "") => self.list_notes().await,
            ("/forget", number) => self.forget(number).await,
            ("/skills", "") => self.list_skills().await,
            ("/skill", words) => self.use_skill(words, line).await,
            ("/unskill", skill) => self.end_skill(skill).await,
            ("/plan", words) => self.plan_command(words, line).await,
            ("/jobs", "") => self.list_jobs().await,
            ("/run", id) => self.run_job(id).await,
            ("/cancel", id) => self.cancel_job(id).await,
            // During a turn, the frontend acts on it without asking us.
            ("/stop", "") => Ok(Response::text(self.state.background.stop_all())),
            ("/stream", switch) => self.switch_streaming(switch),
            ("/think", switch) => self.switch_thinking(switch),
            ("/exit" | "/quit", "") => Ok(Response::leave()),
            _ => Err(refuse_command(name, COMMANDS)),
        }
    }

    /// The lines that Tab can complete.
    pub fn completions(&self) -> Vec<String> {
        let mut lines = Vec::new();
        for (name, _) in COMMANDS {
            lines.push(name.to_string());
        }
        lines.extend(self.session_completions());
        lines.extend(self.skill_completions());
        lines
    }

    fn list_tools(&self) -> Response {
        let mut rows = Vec::new();
        for tool in &self.state.registry.tools {
            let risk = format!("{:?}", tool.risk).to_lowercase();
            let about = match why_off(tool, &self.state.grants) {
                Some(reason) => format!("off: {reason}"),
                None => tool.spec.description.clone(),
            };
            rows.push((&tool.spec.name, format!("{risk:8}  {about}")));
        }
        Response::table(rows)
    }

    fn status(&self) -> Response {
        let state = &self.state;
        let model = format!(
            "{}, {:?} protocol",
            state.client.model(),
            state.client.protocol()
        );
        let mut status = Response::table([
            ("model", model),
            ("limits", state.limits.to_string()),
            ("used", state.usage.to_string()),
            ("cached", format!("{} of the tokens in", state.usage.cached)),
            ("window", self.window_use()),
            ("messages", state.history.len().to_string()),
            ("session", state.history.id.clone()),
        ]);
        for command in state.background.running() {
            status.rows.push(command.row());
        }
        if state.grants.person != Person::Owner {
            return status; // the settings name the owner's files and servers
        }
        status.rows.extend(self.settings.describe());
        status
    }
}
