//! The flags, what all conversations share, and the one way to open a conversation.

#[cfg(test)]
pub mod tests;

use crate::addresses::Addresses;
use crate::conversation::Conversation;
use crate::frontend::{Event, Frontend};
use crate::grants::{self, Grants, Reach, Selection};
use crate::json_protocol::JsonProtocol;
use crate::limits::Limits;
use crate::mcp::server::Server;
use crate::permission_rules::sources::Rules;
use crate::permissions::why_off;
use crate::registry::Registry;
use crate::skills::Skills;
use crate::state::State;
use crate::store::session::Session;
use crate::store::{Person, Store};
use crate::team::roster::Roster;
use crate::team::{Open, Team};
use crate::tool::Tool;
use crate::{
    ask, context_window, gateway_flags, mcp, pictures, plan, prompt, rules, sandbox, skills, store,
    team, tools,
};
use anyhow::Result;
use common::{Client, Usage};
use confinement::Sandbox;
use startup::{Run, RunArgs, Settings};
use std::path::PathBuf;
use std::rc::Rc;
use trace::Trace;
use web_client::Web;
use workspace_files::Workspace;

// The command line. clap makes a flag of each field, and `--help` shows the field's comment.
// `flatten` takes in the fields of another struct, which stands beside the code that uses them.
#[derive(clap::Parser)]
#[command(version, about)]
pub struct Args {
    #[command(flatten)]
    pub permissions: grants::Flags,
    /// For a small model: add to each message what it would overlook, such as the files mentioned
    #[arg(long)]
    pub hints: bool,
    #[command(flatten)]
    pub replies: ask::Flags,
    #[command(flatten)]
    pub sessions: store::Flags,
    /// Tokens that the model can hold [default: the model's own, or 32768 if it is unknown]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1024..))]
    pub context_window: Option<u32>,
    #[command(flatten)]
    pub skills: skills::Flags,
    /// Start in plan mode: the agent only reads until you accept its plan
    #[arg(long)]
    pub plan: bool,
    #[command(flatten)]
    pub gateway: gateway_flags::Flags,

    #[command(flatten)]
    pub pictures: pictures::Flags,
    #[command(flatten)]
    pub team: team::Flags,
    #[command(flatten)]
    pub mcp: mcp::Flags,
    #[command(flatten)]
    pub sandbox: sandbox::Flags,
    #[command(flatten)]
    pub run: RunArgs,
    #[command(flatten)]
    pub web: Web,
    #[command(flatten)]
    pub limits: Limits,
}

/// There is one of these for the whole program.
pub struct App {
    pub args: Args,
    /// The tools that are the same in every conversation.
    pub tools: Vec<Tool>,
    /// Where each of the flags came from.
    settings: Rc<Settings>,
    client: Client,
    trace: Trace,
    /// The database, as seen from the workspace that the program was started in.
    pub store: Store,
    /// The agent's own folder, `AGENT_HOME`.
    pub home: PathBuf,
    /// The user's home folder, which may hold skills and rules.
    pub user_home: Option<PathBuf>,
    /// The chat apps, and who may use them.
    pub channels: Rc<channels::Settings>,
    servers: Vec<Rc<Server>>,
    /// Set by `--sandbox`, and in the demo if a sandbox can start.
    sandbox: Option<Rc<Sandbox>>,
}

impl App {
    pub fn new(args: Args, run: &Run) -> Result<Self> {
        let mut client = run.client.clone();
        client.set_translator(JsonProtocol);
        if let Some(think) = args.replies.think {
            client.set_think(think)?;
        }
        if let Some(tokens) = args.context_window {
            client.set_window(tokens as usize);
        }
        if let Some(vision) = args.pictures.vision {
            client.set_vision(vision == pictures::Vision::On);
        }
        let channels = args.gateway.load_channels(run)?;
        let store = Store::open(&run.home, &run.workspace, run.has_task)?;
        // A webhook's address is a secret, so it is read only if the tool can be used.
        let may_send = args
            .permissions
            .allowed
            .iter()
            .any(|name| name == tools::send::NAME);
        let destinations = if may_send {
            channels.destinations(&store.db)?
        } else {
            Default::default()
        };
        Ok(Self {
            args,
            tools: tools::all(destinations),
            settings: run.settings.clone(),
            client,
            trace: run.trace.clone(),
            store,
            home: run.home.clone(),
            user_home: run.user_home.clone(),
            channels: Rc::new(channels),
            servers: Vec::new(),
            sandbox: None,
        })
    }

    /// Puts the shell in a sandbox, if the user has asked for one.
    pub async fn start_sandbox(&mut self, run: &Run, frontend: &dyn Frontend) -> Result<()> {
        let named_folders = self.named_folders();
        self.sandbox = sandbox::start(&self.args.sandbox, &named_folders, run, frontend).await?;
        if let Some(sandbox) = &self.sandbox {
            sandbox::tool::confine(&mut self.tools, sandbox);
        }
        Ok(())
    }

    /// Starts the MCP servers, and adds their tools to ours.
    pub async fn start_mcp_servers(&mut self, run: &Run, frontend: &dyn Frontend) -> Result<()> {
        let listed = mcp::settings::gather(&self.args.mcp, run, &self.store, frontend).await?;
        self.servers = mcp::start(&listed, run, self.args.run.verbose, frontend).await?;
        self.tools.extend(mcp::tools(&self.servers, frontend));
        Ok(())
    }

    /// The folders that the flags name for the agent to take instructions from.
    pub fn named_folders(&self) -> Vec<PathBuf> {
        [
            self.args.skills.folders.clone(),
            self.args.team.folders.clone(),
        ]
        .concat()
    }

    /// What the flags grant to the person who started the program.
    pub fn grants(&self) -> Grants {
        let flags = &self.args.permissions;
        let mut grants = Grants::of_owner();
        if let Some(names) = &flags.only {
            grants.tools = Selection::Only(names.clone());
        }
        grants.allowed = flags.allowed.clone();
        grants.assumes_yes = self.args.run.yes;
        grants.addresses = Addresses::on_hosts(&self.args.web.allow_host);
        grants
    }

    /// Opens a conversation that works in `workspace`, may do what `grants` say, and talks to a
    /// person through `frontend`.
    pub async fn open(
        self: &Rc<Self>,
        workspace: Workspace,
        mut grants: Grants,
        frontend: Rc<dyn Frontend>,
    ) -> Result<Conversation> {
        if self.sandbox.is_some() {
            grants.named_hosts.get_or_insert_default(); // the stricter rule holds for everyone
        }
        let store = self
            .store
            .seen_from(&workspace, grants.person, grants.is_job);
        let store = store
            .reporting_to(frontend.creator().filter(|_| grants.is_job))
            .await?;
        // A subagent has its parent's rules already.
        if grants.subagent_tools.is_none() {
            grants.rules = Rules::from_files(
                &self.settings.permissions,
                self.user_home.as_deref(),
                &store,
            )?;
        }
        let window = context_window::usable(&self.client);
        // The skills and rules in the owner's home folder are private.
        let user_home = self
            .user_home
            .as_deref()
            .filter(|_| grants.person == Person::Owner);

        let mut registry = Registry::default();
        let is_granted = |tool: &Tool| grants.covers(tool) && !grants.is_left_out(&tool.spec.name);
        for tool in self.tools.iter().filter(|tool| is_granted(tool)) {
            registry.add(tool.clone())?;
            if tool.spec.name == "run_command" && why_off(tool, &grants).is_none() {
                registry.add(tools::check_command::new(tool))?;
            }
        }
        mcp::on_demand::fit_to_window(&mut registry, &grants, window)?;

        let mut skills = Skills::discover(&self.args.skills, &workspace, user_home, window).await?;
        skills.fit(&registry.specs(&grants), &grants, window);
        let roster = Roster::discover(&self.args.team, &workspace, user_home, window).await?;
        skills.room = skills
            .room
            .saturating_sub(text::estimate_tokens(&roster.index));
        let skills = Rc::new(skills);
        let rule_files = rules::own_files(&self.home, user_home);
        let team = Team::new(
            &self.args.team,
            roster,
            &registry,
            &skills,
            &rule_files,
            self.clone(),
        );
        for tool in own_tools(&skills, &team) {
            if is_granted(&tool) {
                registry.add(tool)?;
            }
        }

        let rules = rules::gather(&rule_files, &workspace, window, frontend.as_ref());
        let prompt = prompt::build(&rules, &store, &skills, &workspace).await?;
        let has_accounts = grants.reach.contains(&Reach::Accounts);
        let state = State {
            history: Session::new(store, prompt),
            client: self.client.clone(),
            is_streaming: !self.args.replies.no_stream,
            last_request: Default::default(),
            registry,
            grants,
            limits: self.args.limits,
            workspace: Rc::new(workspace),
            web: Rc::new(self.args.web.clone()),
            frontend,
            trace: self.trace.clone(),
            has_hints: self.args.hints,
            usage: Usage::default(),
            plan: None,
            handback: None,
            background: Default::default(),
            sandbox: self.sandbox.clone(),
        };
        Ok(Conversation {
            state,
            settings: self.settings.clone(),
            is_scripted: false,
            skills,
            rule_files,
            team,
            servers: if has_accounts {
                self.servers.clone()
            } else {
                Vec::new()
            },
        })
    }

    /// Call once, on the first conversation. A mistake in the settings would otherwise go
    /// unnoticed.
    pub fn check_settings(&self, conversation: &Conversation) -> Result<()> {
        let state = &conversation.state;
        for warning in &conversation.skills.warnings {
            state.show(Event::Warning(warning));
        }
        for warning in &conversation.team.roster.warnings {
            state.show(Event::Warning(warning));
        }
        let mut known = state.registry.names();
        // It is in the registry only when there are commands to check.
        if !known.iter().any(|name| name == tools::check_command::NAME) {
            known.push(tools::check_command::NAME.to_owned());
        }
        // A server that failed has no tools, but to name them is no typing mistake.
        let failed = self
            .servers
            .iter()
            .filter(|server| server.connection.is_err());
        known.extend(failed.map(|server| server.prefix.clone()));
        state
            .grants
            .rules
            .check_names(&known, &self.settings.permissions)?;
        sandbox::warn_of_unbound_rules(state);
        known.extend(self.settings.excuse_saved_tools(&known));
        self.args.permissions.check_names(&known)
    }
}

/// The tools that are made anew for each conversation.
fn own_tools(skills: &Rc<Skills>, team: &Rc<Team>) -> Vec<Tool> {
    vec![
        skills::tool::new(skills.clone()).reaching(Reach::Workspace),
        team::tool::new(team.clone()).reaching(Reach::Control),
        team::routing::checking_agents(plan::tools::submit_plan_tool(), team)
            .reaching(Reach::Control),
        plan::tools::finish_step_tool().reaching(Reach::Control),
    ]
}

/// A subagent is opened like any other conversation.
#[async_trait::async_trait(?Send)]
impl Open for App {
    async fn open_state(
        self: Rc<Self>,
        workspace: Workspace,
        grants: Grants,
        frontend: Rc<dyn Frontend>,
    ) -> Result<State> {
        Ok(self.open(workspace, grants, frontend).await?.state)
    }
}
