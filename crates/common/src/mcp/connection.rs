//! A server that is in use.

use super::Entry;
use super::entry::Settings;
use super::link::Link;
use super::variables::Variables;
use crate::text::one_line;
use anyhow::{Result, anyhow, bail};
use serde_json::Value;
use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const WILL_RESTART: &str = "The next call starts it afresh.";

/// What all servers are started with.
pub struct Launcher {
    variables: Variables,
    workspace: PathBuf,
    verbose: bool,
}

/// What it takes to start one of them, at first and again.
pub(super) struct Recipe {
    pub name: String,
    pub settings: Settings,
    pub workspace: PathBuf,
    pub verbose: bool,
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
    /// Variables may be set in `home`'s `.env`. With `verbose`, every message is shown.
    pub fn new(workspace: &Path, home: &Path, verbose: bool) -> Result<Self> {
        Ok(Self { variables: Variables::read(home)?, workspace: workspace.into(), verbose })
    }

    /// Starts or reaches the server, agrees on a version, and lists its tools.
    pub async fn start(&self, entry: &Entry, warn: impl Fn(&str)) -> Result<Connection> {
        let (name, workspace) = (entry.name.clone(), self.workspace.clone());
        let settings = entry.check(&self.variables, &warn)?;
        let recipe = Recipe { name, settings, workspace, verbose: self.verbose };
        let (link, tools) = Link::open(&recipe, &warn).await?;
        Ok(Connection { tools, recipe, link: Ok(link.into()).into(), restarting: ().into() })
    }
}

impl Connection {
    /// The result of `tools/call`. If the future is dropped, the server is told to stop the work.
    pub async fn call(&self, tool: &str, arguments: Value) -> Result<Value> {
        let (link, name) = (self.link().await?, &self.recipe.name);
        match link.call(tool, arguments, self.recipe.settings.call_time).await {
            Ok(result) => Ok(result),
            Err(error) if link.is_broken() => {
                *self.link.borrow_mut() = Err(format!("{error:#}"));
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
                format!("running, MCP {}; its list has changed: restart to use it", link.version())
            }
            Ok(link) => format!("running, MCP {}", link.version()),
            Err(why) => format!("stopped: {}", one_line(why, 300)),
        }
    }

    /// A link that has broken unnoticed is still returned once, so that the model hears of it: what
    /// the server had in its memory is gone.
    async fn link(&self) -> Result<Rc<Link>> {
        let _alone = self.restarting.lock().await;
        if let Ok(link) = &*self.link.borrow() {
            return Ok(link.clone());
        }
        let opened = Link::open(&self.recipe, &|_| {}).await;
        let link = opened.map(|(link, _)| Rc::new(link)).map_err(|error| format!("{error:#}"));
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
