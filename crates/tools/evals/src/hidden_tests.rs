//! A task's hidden tests: files that the agent never sees, and a command that judges its work.

use crate::check::Text;
use crate::files::Files;
use anyhow::{Context, Result};
use checkout::repo;
use confinement::{Access, Network, Policy, Sandbox, Terms};
use serde::Deserialize;
use std::path::Path;
use std::time::Duration;
use workspace_files::Workspace;

const TIME_LIMIT: Duration = Duration::from_secs(300);
/// The most that is kept of what failing tests have printed.
const MAX_OUTPUT_BYTES: usize = 2000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct HiddenTests {
    command: Text,
    #[serde(default)]
    files: Files,
}

impl HiddenTests {
    /// Puts the files in `work`, and runs the command there. Returns why it failed, if it did.
    ///
    /// The command runs code that a model has written, so it is confined unless the user has let the
    /// model run anything.
    pub fn run(&self, work: &Path, is_confined: bool) -> Result<Option<String>> {
        for (path, text) in &self.files {
            // The agent may have left a link there, which would lead the file out of the workspace.
            let ancestors = Vec::from_iter(Path::new(&path.0).ancestors().map(|it| work.join(it)));
            for link in ancestors.iter().rev().filter(|it| it.is_symlink()) {
                std::fs::remove_file(link)?;
            }
            _ = std::fs::remove_file(&ancestors[0]);
            if repo::write(&ancestors[0], text).is_err() {
                return Ok(Some(format!("something is in the way of {}", path.0)));
            }
        }
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        let result = match is_confined {
            true => runtime.block_on(self.run_confined(work))?,
            false => runtime.block_on(shell_runner::run(work, &self.command.0, TIME_LIMIT, |_| {})),
        };
        Ok(result
            .err()
            .map(|error| text::clip(&format!("{error:#}"), MAX_OUTPUT_BYTES).into()))
    }

    /// The outer error is ours, and the inner one the command's.
    async fn run_confined(&self, work: &Path) -> Result<Result<String>> {
        let home = tempfile::tempdir()?;
        let workspace = Workspace::open(work)?;
        let sandbox = start_sandbox(&workspace, home.path()).await?;
        let protections = sandbox.find_protections(&workspace).await?;
        let terms = Terms {
            access: Access::Write,
            network: Network::Private(Default::default()),
        };
        Ok(sandbox
            .run(&self.command.0, &protections, terms, TIME_LIMIT, |_| {})
            .await)
    }
}

async fn start_sandbox(workspace: &Workspace, home: &Path) -> Result<Sandbox> {
    repo::write(&home.join("agent.db"), "")?; // the sandbox proves itself by hiding this
    let policy = Policy {
        read_only_names: &[],
        read_only: Vec::new(),
        readable: Vec::new(),
    };
    let started = Sandbox::start(policy, workspace, home).await;
    started.context(
        "hidden tests run the model's code, so they need the sandbox, or `-- --allow run_command`",
    )
}
