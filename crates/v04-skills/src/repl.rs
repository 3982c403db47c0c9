//! The prompt: each line is a slash command, or a message that starts a turn.

use crate::agent::Agent;
use crate::memory::sessions::ATTACHED;
use crate::prompt;
use crate::skills::activation::Activator;
use crate::view::View;
use anyhow::{Result, bail};
use common::host::Workspace;
use common::run::parse_command;
use common::term::{self, Prompt, Style};

pub const BAD_USAGE: u8 = 2;

const COMMANDS: &[(&str, &str)] = &[
    ("/help", "list these commands"),
    ("/tools", "list the tools and their risk"),
    ("/status", "show the model, the limits and the tokens used"),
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
    ("/stream", "on|off: show replies as they arrive"),
    ("/think", "on|off: let the model think before it answers"),
    ("/exit", "leave (also /quit and Ctrl-D)"),
];

pub struct Repl {
    pub agent: Agent,
    pub view: View,
    pub workspace: Workspace,
    pub activator: Activator,
}

impl Repl {
    /// Returns the exit status: that of the last line, unless a person was typing them.
    pub async fn run(mut self) -> u8 {
        self.greet();
        let mut status = 0;
        while let Some(line) = self.view.console.read(|| self.prompt()) {
            let outcome = match parse_command(&line) {
                Some(("/exit" | "/quit", _)) => break,
                Some((name, argument)) => self.command(name, argument).await,
                None => self.message(&line).await,
            };
            status = outcome.inspect_err(term::error).unwrap_or(BAD_USAGE);
        }
        self.say_how_to_return();
        if self.view.console.is_chat() { 0 } else { status }
    }

    pub async fn message(&mut self, text: &str) -> Result<u8> {
        let session = &self.agent.history;
        let notes = session.store.recall(text, &session.view())?;
        let text = notes.map_or(text.to_owned(), |notes| format!("{text}{ATTACHED}{notes}"));
        let (_, status, _) = self.agent.turn(&text, &self.view).await.describe();
        Ok(status)
    }

    async fn command(&mut self, name: &str, argument: &str) -> Result<u8> {
        match (name, argument) {
            ("/help", _) => term::table(COMMANDS.iter().copied()),
            ("/tools", _) => self.list_tools(),
            ("/status", _) => self.show_status(),
            ("/clear" | "/new", _) => self.clear()?,
            ("/sessions", _) => self.list_sessions(argument)?,
            ("/resume", _) => self.resume(Some(argument))?,
            ("/delete", _) => self.delete(argument)?,
            ("/compact", _) => return Ok(self.compact().await),
            ("/memory", _) => self.list_notes()?,
            ("/forget", _) => self.forget(argument)?,
            ("/skills", _) => self.list_skills(),
            ("/skill", _) => return self.use_skill(argument).await,
            ("/unskill", _) => self.end_skill(argument)?,
            ("/stream", _) => {
                self.agent.streaming = switch(argument, self.agent.streaming)?;
                announce("Streaming", self.agent.streaming);
            }
            ("/think", _) => {
                let on = switch(argument, self.agent.client.think() == Some(true))?;
                self.agent.client.set_think(on)?;
                announce("Thinking", on);
            }
            _ => bail!("there is no command {name}; /help lists them"),
        }
        Ok(0)
    }

    fn prompt(&self) -> Prompt {
        let mut prompt = Prompt::completing(COMMANDS.iter().map(|(name, _)| *name));
        prompt.completions.extend(self.session_completions());
        prompt.completions.extend(self.skill_completions());
        prompt
    }

    fn greet(&self) {
        let registry = &self.agent.registry;
        let off = registry.tools.iter().filter(|tool| registry.why_off(tool).is_some());
        let off: Vec<&str> = off.map(|tool| tool.spec.name.as_str()).collect();
        if !off.is_empty() {
            term::line(Style::Dim, &format!("off: {} (see --allow and --tools)", off.join(", ")));
        }
        if self.view.console.is_chat() {
            term::line(Style::Dim, "/help lists the commands; Ctrl-C stops a turn");
        }
    }

    fn list_tools(&self) {
        let registry = &self.agent.registry;
        term::table(registry.tools.iter().map(|tool| {
            let risk = format!("{:?}", tool.risk).to_lowercase();
            let about = registry
                .why_off(tool)
                .map_or(tool.spec.description.clone(), |why| format!("off: {why}"));
            (&tool.spec.name, format!("{risk:8}  {about}"))
        }));
    }

    fn show_status(&self) {
        let Agent { client, limits, usage, .. } = &self.agent;
        let (steps, calls, seconds) = (limits.max_steps, limits.max_tool_calls, limits.max_seconds);
        let tokens = limits.token_budget.map_or(String::new(), |max| format!(", {max} tokens"));
        let (used, window) = (self.agent.context_tokens(), client.window());
        term::table([
            ("model", format!("{}, {:?} protocol", client.model(), client.protocol())),
            ("limits", format!("{steps} steps, {calls} tool calls, {seconds} s{tokens} a turn")),
            ("used", usage.to_string()),
            ("cached", format!("{} of the tokens in", usage.cached)),
            ("window", format!("{used} of {window} tokens ({}%)", used * 100 / window.max(1))),
            ("messages", self.agent.history.view().len().to_string()),
            ("session", self.agent.history.id()),
        ]);
    }

    pub fn clear(&mut self) -> Result<()> {
        let (session, window) = (&self.agent.history, self.agent.client.window());
        session.restart(prompt::build(
            &self.workspace,
            &session.store,
            &self.activator.skills,
            window,
        )?);
        self.agent.gauge = Default::default();
        term::line(Style::Dim, "Started a new conversation.");
        Ok(())
    }
}

/// With no argument, a switch flips.
fn switch(argument: &str, now: bool) -> Result<bool> {
    match argument {
        "on" | "off" => Ok(argument == "on"),
        "" => Ok(!now),
        _ => bail!("say on or off, not `{argument}`"),
    }
}

fn announce(what: &str, on: bool) {
    term::line(Style::Dim, &format!("{what} is {}.", if on { "on" } else { "off" }));
}
