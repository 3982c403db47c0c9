//! A server that is in use.

use crate::Entry;
use crate::entry::Address;
use crate::launchers::keep_out_of_workspace;
use crate::link::Link;
use crate::recipe::{Recipe, Watcher};
use crate::variables::{self, Variables};
use anyhow::{Result, anyhow, bail, ensure};
use serde_json::Value;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use text::one_line;

const WILL_RESTART: &str = "The next call starts it afresh.";

/// What all servers are started with.
pub struct Launcher {
    variables: Variables,
    workspace: PathBuf,
    /// Where a program starts that must not start in the workspace.
    empty_folder: PathBuf,
    watcher: Option<Watcher>,
}

/// Dropping it ends the server, and all that the server has started.
pub struct Connection {
    /// What `tools/list` gave at the start, all pages together.
    pub tools: Vec<Value>,
    recipe: Recipe,
    /// The link, or why there is none now.
    link: RefCell<Result<Rc<Link>, String>>,
    restarting: tokio::sync::Mutex<()>,
}

impl Launcher {
    /// Variables may be set in `home`'s `.env`. `watcher` sees every message.
    pub fn new(workspace: &Path, home: &Path, watcher: Option<Watcher>) -> Result<Self> {
        let variables = Variables::read(home, workspace)?;
        Ok(Self {
            variables,
            workspace: workspace.into(),
            empty_folder: home.join("servers"),
            watcher,
        })
    }

    /// Starts or reaches the server, agrees on a version, and lists its tools.
    pub async fn start(&self, entry: &Entry, warn: impl Fn(&str)) -> Result<Connection> {
        let mut settings = entry.check(&self.variables, &warn)?;
        if let Address::Program(program) = &mut settings.address {
            // Whoever uses a file of the workspace has chosen to trust the workspace.
            let is_trusted = is_inside(&entry.file, &self.workspace);
            if !program.env_file.is_empty() {
                let file = self.workspace.join(&program.env_file);
                // A variable such as NODE_OPTIONS can make a program run anything.
                ensure!(
                    is_trusted || !is_inside(&file, &self.workspace),
                    "its `envFile` is in the workspace, which may be someone else's. Move that \
                     file, or list the server in the workspace's .mcp.json"
                );
                for (name, value) in variables::in_file(&file)? {
                    program.env.entry(name).or_insert(value);
                }
            }
            if !is_trusted {
                keep_out_of_workspace(program, &self.workspace, &self.empty_folder)?;
            }
        }
        let workspace = self.workspace.clone();
        let recipe = Recipe {
            name: entry.name.clone(),
            settings,
            workspace,
            watcher: self.watcher,
        };
        let (link, mut tools) = Link::open(&recipe, &warn).await?;
        tools.retain(|tool| {
            recipe
                .settings
                .offers(tool["name"].as_str().unwrap_or_default())
        });
        Ok(Connection {
            tools,
            recipe,
            link: Ok(link.into()).into(),
            restarting: ().into(),
        })
    }
}

impl Connection {
    /// The result of `tools/call`. If the future is dropped, the server is told to stop the work.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let _running = secrets::search::ProgramRunning::begin();
        let link = self.link().await?;
        let name = &self.recipe.name;
        match link
            .call(tool, arguments, self.recipe.settings.call_time)
            .await
        {
            Ok(result) => Ok(result),
            Err(error) if link.is_broken() => {
                let mut current = self.link.borrow_mut();
                // Another conversation's call may have replaced it already.
                if current.as_ref().is_ok_and(|it| Rc::ptr_eq(it, &link)) {
                    *current = Err(format!("{error:#}"));
                }
                bail!(
                    "the server {name} is lost, and the call may have partly run. {WILL_RESTART} Cause: {error:#}"
                )
            }
            Err(error) => bail!("the server {name} gave no result: {error:#}"),
        }
    }

    /// How it is doing, in a line.
    pub fn state(&self) -> String {
        match &*self.link.borrow() {
            Ok(link) if link.is_broken() => "stopped".into(),
            Ok(link) if link.has_new_tools() => {
                format!(
                    "running, MCP {}; its list has changed: restart to use it",
                    link.version()
                )
            }
            Ok(link) => format!("running, MCP {}", link.version()),
            Err(why) => format!("stopped: {}", one_line(why, 300)),
        }
    }

    /// A link that has broken unnoticed is still returned once, so that the model hears of it: what
    /// the server had in its memory is gone.
    async fn link(&self) -> Result<Rc<Link>> {
        let _alone = self.restarting.lock().await;
        let current = self.link.borrow().clone();
        if let Ok(link) = current {
            if !link.has_hung(self.recipe.settings.call_time).await {
                return Ok(link);
            }
            // This ends it, so that the new one finds its files and ports free.
            *self.link.borrow_mut() = Err("it has stopped answering".into());
        }
        let opened = Link::open(&self.recipe, &|_| {}).await;
        let link = opened
            .map(|(link, _)| Rc::new(link))
            .map_err(|error| format!("{error:#}"));
        self.link.replace(link.clone()).ok();
        link.map_err(|why| anyhow!("the server {} did not start again: {why}", self.recipe.name))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if let Ok(link) = std::mem::replace(self.link.get_mut(), Err(String::new())) {
            Rc::into_inner(link).into_iter().for_each(Link::close);
        }
    }
}

/// Whether the name `file` is in `folder`, wherever a link of that name may lead.
fn is_inside(file: &Path, folder: &Path) -> bool {
    let Ok(file) = std::path::absolute(file) else {
        return false;
    };
    let real = |path: &Path| dunce::canonicalize(path).ok();
    let parent = file.parent().and_then(real);
    parent
        .zip(real(folder))
        .is_some_and(|(parent, folder)| parent.starts_with(folder))
}
