//! What a chat's conversation may reach. The owner's has what the terminal has. Any other is a
//! guest's, and begins with nothing.

use super::lane::Lane;
use super::quota::SETTINGS_FOLDERS;
use crate::agent::{Agent, DELEGATE};
use crate::conversation::Conversation;
use crate::registry::Registry;
use crate::skills::{self, Skills};
use crate::state::{Phase, State};
use crate::store::{Store, inbox::Letter, session::Session};
use crate::team::{self, Team, roster::Roster};
use crate::{plan, prompt, rules};
use anyhow::{Context, Result, ensure};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use tasks::on_own_thread;
use tokio::sync::Semaphore;
use workspace_files::Workspace;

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

    /// Each as it was given, and with its links resolved. The longest come first.
    pub fn private_paths(&self) -> Vec<String> {
        let given = self.skill_folders.iter().chain(&self.agent_folders).chain([&self.home]);
        let mut paths = Vec::new();
        for path in given {
            paths.extend(Workspace::open(path).map(|real| real.root().display().to_string()));
            paths.extend(path.is_absolute().then(|| path.display().to_string()));
        }
        paths.sort_by_key(|path| std::cmp::Reverse(path.len()));
        paths
    }

    pub async fn open(&self, lane: &Rc<Lane>, letter: &Letter) -> Result<Conversation> {
        let (first, workspace) = (&self.first.state, self.workspace(lane, letter)?);
        let user_home = self.user_home.as_deref().filter(|_| lane.is_owners());
        let mut store = Store::new(first.history.store.db.clone(), &workspace)?;
        if !lane.is_owners() {
            store.profile = format!("guest in {}", store.workspace);
        }
        let skills = Rc::new(self.skills(&workspace, user_home).await?);
        let own_rules = rules::own_files(&self.home, user_home);
        let mut agent = self.agent(lane, &skills)?;
        // Made from this chat's tools and folders, so that a guest's child is a guest too.
        let (window, max_agents) = (first.client.window(), self.first.team.max_agents);
        let folders = self.agent_folders.clone();
        let discover = move |workspace: &Workspace, user_home: Option<&Path>| {
            Roster::discover(&folders, workspace, user_home, window)
        };
        let roster = search(&workspace, user_home, discover).await?;
        let team = Team::new(roster, &agent.registry, &skills, &own_rules, max_agents);
        team::tool::register(&mut agent.registry, team.clone())?;
        plan::tools::register(&mut agent.registry, team.clone())?;
        let agent = Rc::new(agent);
        store.is_one_off = lane.job.is_some();
        let mut state = State {
            history: Session::new(store, String::new()),
            workspace,
            web: first.web.clone(),
            client: first.client.clone(),
            trace: first.trace.for_conversation(&lane.name),
            streaming: first.streaming,
            gauge: Default::default(),
            frontend: lane.clone(),
            permissions: first.permissions.clone(),
            phase: Phase::Chat,
            plan: None,
            trusted: Default::default(),
            usage: Default::default(),
        };
        state.client.report_to(state.trace.clone());
        let mut conversation = Conversation { agent, skills, team, own_rules, state };
        conversation.start_anew()?;
        // A message must not run in a new session unasked: the old one may be in plan mode.
        let resumed = resume(&mut conversation, lane);
        if letter.message.text.as_deref() != Some("/new") {
            resumed.context("cannot go on with this chat's session. /new starts another")?;
        }
        Ok(conversation)
    }

    fn workspace(&self, lane: &Lane, letter: &Letter) -> Result<Workspace> {
        if lane.is_owners() {
            let made_in = lane.job.as_ref().map(|job| &job.workspace);
            let made_in = made_in.or(letter.workspace.as_ref()).map(Path::new);
            return Workspace::open(made_in.unwrap_or(self.first.state.workspace.root()));
        }
        let folder = self.home.join("chats").join(lane.chat.folder_name());
        std::fs::create_dir_all(&folder).context("cannot make this chat's folder")?;
        Workspace::open(&folder)
    }

    async fn skills(&self, workspace: &Workspace, user_home: Option<&Path>) -> Result<Skills> {
        let share = prompt::share(self.first.state.client.window());
        let folders = self.skill_folders.clone();
        let discover = move |workspace: &Workspace, user_home: Option<&Path>| {
            Skills::discover(&folders, workspace, user_home, share)
        };
        let mut skills = search(workspace, user_home, discover).await?;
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
            "run_command" => lane.is_owners(), // no folder can hold a command in
            "schedule_task" => lane.job.is_none(), // jobs that make jobs could multiply unseen
            skills::activation::TOOL => false, // added again below, with this chat's skills
            DELEGATE | "submit_plan" | "finish_step" => false, // and with its team
            _ => true,
        });
        skills::tool::register(&mut registry, skills.clone())?;
        Ok(Agent { registry, limits: self.first.agent.limits })
    }
}

/// Runs `discover`, which reads settings folders. If the chat has any, it runs on another thread.
async fn search<T: Send + 'static>(
    workspace: &Workspace,
    user_home: Option<&Path>,
    discover: impl FnOnce(&Workspace, Option<&Path>) -> Result<T> + Send + 'static,
) -> Result<T> {
    static THREADS: Semaphore = Semaphore::const_new(8);
    let has_own = SETTINGS_FOLDERS.iter().any(|folder| workspace.root().join(folder).exists());
    if !has_own && user_home.is_none() {
        return discover(workspace, None);
    }
    let workspace = workspace.clone();
    let user_home = user_home.map(Path::to_owned);
    let _thread = THREADS.acquire().await?;
    on_own_thread(move || discover(&workspace, user_home.as_deref())).await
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
