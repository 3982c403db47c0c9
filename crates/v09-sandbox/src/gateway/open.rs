//! What a chat's conversation may reach. The owner's has what the terminal has. Any other is a
//! guest's, and begins with nothing.

use super::lane::Lane;
use crate::agent::{Agent, DELEGATE};
use crate::conversation::Conversation;
use crate::registry::Registry;
use crate::skills::{self, Skills};
use crate::state::{Phase, State};
use crate::store::{Store, inbox::Letter, session::Session};
use crate::team::{self, Team, roster::Roster};
use crate::{mcp, plan, prompt, rules};
use anyhow::{Context, Result, ensure};
use common::host::Workspace;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct Opener {
    /// The conversation that the terminal would have had. It is only a pattern for the others.
    pub first: Conversation,
    pub home: PathBuf,
    pub user_home: Option<PathBuf>,
    /// From `--skills`. These are for everyone.
    pub skill_folders: Vec<PathBuf>,
    /// From `--agents`. So are these.
    pub agent_folders: Vec<PathBuf>,
}

impl Opener {
    pub fn prepare_folders(&self) -> Result<()> {
        // Rules are gathered up to the nearest `.git`. This one keeps guests from yours.
        let chats = self.home.join("chats");
        std::fs::create_dir_all(chats.join(".git")).context("cannot make the chats' folder")?;
        let (root, home) = (self.first.state.workspace.root(), Workspace::open(&self.home)?);
        ensure!(!root.starts_with(home.root()), "the workspace is in AGENT_HOME: pick one with -C");
        Ok(())
    }

    pub fn open(&self, lane: &Rc<Lane>, letter: &Letter) -> Result<Conversation> {
        let (first, workspace) = (&self.first.state, self.workspace(lane)?);
        let user_home = self.user_home.as_deref().filter(|_| lane.is_owners());
        let mut store = Store::new(first.history.store.db.clone(), &workspace)?;
        if !lane.is_owners() {
            store.profile = format!("guest in {}", store.workspace);
        }
        let skills = Rc::new(self.skills(&workspace, user_home)?);
        let own_rules = rules::own_files(&self.home, user_home);
        let mut agent = self.agent(lane, &skills)?;
        // Made from this chat's tools and folders, so that a guest's child is a guest too.
        let (window, max_agents) = (first.client.window(), self.first.team.max_agents);
        let roster = Roster::discover(&self.agent_folders, &workspace, user_home, window)?;
        let team = Team::new(roster, &agent.registry, &skills, &own_rules, max_agents);
        team::tool::register(&mut agent.registry, team.clone())?;
        plan::tools::register(&mut agent.registry, team.clone())?;
        let agent = Rc::new(agent);
        let mut state = State {
            history: Session::new(store, String::new()),
            workspace,
            web: first.web.clone(),
            client: first.client.clone(),
            streaming: first.streaming,
            gauge: Default::default(),
            frontend: lane.clone(),
            permissions: first.permissions.clone(),
            phase: Phase::Chat,
            plan: None,
            trusted: Default::default(),
            usage: Default::default(),
            sandbox: first.sandbox.clone(),
            is_a_reader: false,
            hosts: Default::default(),
            journal: first.journal.clone(),
        };
        state.client.name_conversation(&lane.name);
        if !lane.is_owners() {
            state.journal = state.journal.for_a_guest();
        }
        let servers = if lane.is_owners() { self.first.servers.clone() } else { Vec::new() };
        let mut conversation = Conversation { agent, skills, team, servers, own_rules, state };
        conversation.start_anew()?;
        // A message must not run in a new session unasked: the old one may be in plan mode.
        let resumed = resume(&mut conversation, lane);
        if letter.message.text.as_deref() != Some("/new") {
            resumed.context("cannot go on with this chat's session. /new starts another")?;
        }
        Ok(conversation)
    }

    fn workspace(&self, lane: &Lane) -> Result<Workspace> {
        if lane.is_owners() {
            let made_in = lane.job.as_ref().map(|job| Path::new(&job.workspace));
            return Workspace::open(made_in.unwrap_or(self.first.state.workspace.root()));
        }
        let folder = self.home.join("chats").join(lane.chat.folder_name());
        std::fs::create_dir_all(&folder).context("cannot make this chat's folder")?;
        Workspace::open(&folder)
    }

    fn skills(&self, workspace: &Workspace, user_home: Option<&Path>) -> Result<Skills> {
        let share = prompt::share(self.first.state.client.window());
        let mut skills = Skills::discover(&self.skill_folders, workspace, user_home, share)?;
        skills.room = self.first.skills.room;
        if !self.first.state.permissions.includes(skills::activation::TOOL) {
            skills.index.clear();
        }
        Ok(skills)
    }

    /// A tool that is not in the registry can't be called, whatever the flags or the model say.
    fn agent(&self, lane: &Lane, skills: &Rc<Skills>) -> Result<Agent> {
        let mut registry = Registry { tools: self.first.agent.registry.tools.clone() };
        registry.tools.retain(|tool| match tool.spec.name.as_str() {
            "run_command" => lane.is_owners(), // even a confined one can read your files
            "schedule_task" => lane.job.is_none(), // jobs that make jobs could multiply unseen
            skills::activation::TOOL => false, // added again below, with this chat's skills
            DELEGATE | "submit_plan" | "finish_step" => false, // and with its team
            name if mcp::names::is_mcp(name) => lane.is_owners(), // they act with your accounts
            _ => true,
        });
        mcp::on_demand::fit_to_window(&mut registry, &self.first.state)?;
        skills::tool::register(&mut registry, skills.clone())?;
        Ok(Agent { registry, limits: self.first.agent.limits })
    }
}

/// Goes back to the session that this chat was in. Each run of a job starts afresh.
fn resume(conversation: &mut Conversation, lane: &Lane) -> Result<()> {
    let session = conversation.state.history.store.session_of(&lane.chat)?;
    if session.is_some() && lane.job.is_none() {
        conversation.resume(session.as_deref())?;
        conversation.load_plan()?;
    }
    Ok(())
}
