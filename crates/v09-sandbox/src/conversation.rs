//! One person's chat with the agent. A frontend gives it each line, and shows what comes back.

use crate::attach::attach_files;
use crate::ending::Ending;
use crate::mcp::server::Server;
use crate::plan::next::Next;
use crate::response::Response;
use crate::skills::Skills;
use crate::state::State;
use crate::store::session::Session;
use crate::team::Team;
use crate::turn::Turn;
use crate::{hints, memory, plan, prompt, rules, sandbox};
use anyhow::Result;
use common::Message;
use repl::command_in;
use startup::Settings;
use std::path::PathBuf;
use std::rc::Rc;

/// `App::open` makes one. The methods for its slash commands are in `commands`.
pub struct Conversation {
    pub state: State,
    /// Where each setting came from, for `/status`.
    pub settings: Rc<Settings>,
    /// Whether a script gives the lines. Its commands are not confirmed, since it can say no more.
    pub is_scripted: bool,
    pub skills: Rc<Skills>,
    /// The user's own `AGENTS.md` files.
    pub rule_files: Vec<PathBuf>,
    pub team: Rc<Team>,
    /// The MCP servers, for `/mcp`. Their tools are in the registry, like any others.
    pub servers: Vec<Rc<Server>>,
}

impl Conversation {
    /// Deals with one line, which is either a slash command or a message for the model.
    pub async fn handle(&mut self, line: Message) -> Result<Response> {
        self.state.trace.input(&line);
        self.state.note_hosts(&line);
        self.state
            .grants
            .rules
            .refresh(&self.state.history.store)
            .await?;
        let _checkpoint = self.state.start_checkpoint(line.main_text()); // it ends when dropped
        let response = match command_in(&line) {
            Some((name, argument)) => self.run_command(name, argument, &line).await,
            None => self.send(line).await,
        };
        sandbox::alarm::check_background(&self.state).await;
        // A command may have been the first thing stored, and plan mode must outlast a resume.
        if self.state.is_planning() {
            self.state.save_plan().await?;
        }
        response
    }

    /// Starts a turn on `message`, and returns when it has ended.
    pub async fn send(&mut self, mut message: Message) -> Result<Response> {
        let state = &mut self.state;
        memory::notes::recall(&mut message, &state.history).await?;
        state.history.add_date(&mut message);
        attach_files(&mut message, &state.workspace, state.frontend.as_ref()).await;
        if state.is_planning() {
            let ending = plan::drive(Next::Explore(message.into()), state).await?;
            return Ok(Response::ended(ending));
        }

        let mut turn = Turn::new(state);
        // Without `--hints`, this goes straight to the loop, `agent::run`.
        let result = hints::run(message, state, &mut turn).await;
        Ok(Response::ended(turn.finish(&result, state).await))
    }

    /// Forgets the history, for `/clear`.
    pub async fn start_anew(&mut self) -> Result<Response> {
        let state = &mut self.state;
        let store = state.history.store.clone();
        let window = state.client.window();
        let rules = rules::gather(
            &self.rule_files,
            &state.workspace,
            window,
            state.frontend.as_ref(),
        );
        let prompt = prompt::build(&rules, &store, &self.skills, &state.workspace).await?;
        state.history = Session::new(store, prompt);
        state.last_request = Default::default();
        state.plan = None;
        state.workspace.forget_reads();
        Ok(Response::text("Started a new conversation."))
    }

    /// Takes up the plan of a session that has been resumed, if it has one. A message that is
    /// waiting may be about something else, so that goes first.
    pub async fn offer_plan(&mut self) -> Result<Ending> {
        if self.state.plan.is_none() || self.state.frontend.has_message_waiting() {
            plan::review::mention_plan(&self.state);
            return Ok(Ending::Done);
        }
        let _checkpoint = self.state.start_checkpoint("/plan go");
        plan::drive(Next::Review, &mut self.state).await
    }
}
