//! Runs a command that the operating system confines. It has no network, no sockets of the host,
//! no sight of other processes and no capabilities. It may write in a temporary folder of its own,
//! and perhaps in the workspace. It can't read what tools can't: `.env` files, and the agent's own.
//! The rest is for a [`Policy`] to say.
//!
//! * `survey`: which paths a policy covers at this moment.
//! * `git`: the paths that a repository's settings lead to.
//! * `nearby`: the `.env` files of other projects.
//! * `bubblewrap`, `seccomp`: the launch on Linux.
//! * `seatbelt`: the launch on macOS.

#[cfg(target_os = "linux")]
mod bubblewrap;
mod git;
mod nearby;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
mod survey;

pub use survey::Survey;

#[cfg(target_os = "linux")]
use bubblewrap::Launcher;
#[cfg(target_os = "macos")]
use seatbelt::Launcher;

use super::{Change, Workspace, in_background};
use crate::text::one_line;
use anyhow::{Context, Result, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tokio::process::Command;

/// What a command finds in place of a hidden file. It is a comment in most formats that hold keys,
/// so the tools that read them go on working.
const STAND_IN: &str = "# The sandbox hides this file, which may hold secrets.\n";
const PROBE_PATIENCE: Duration = Duration::from_secs(10);

/// None of these paths need exist. A link stands for its target too.
pub struct Policy {
    /// What is called by one of these is read-only, at any depth of the workspace.
    pub read_only_names: &'static [&'static str],
    pub read_only: Vec<PathBuf>,
    pub hidden: Vec<PathBuf>,
}

/// What a command may do to the workspace.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
}

pub struct Sandbox {
    policy: Arc<Policy>,
    launcher: Launcher,
    home: PathBuf,
}

/// A command that is ready to start, and the folder that must last as long as it does.
struct Launch {
    command: Command,
    _temporary: Option<tempfile::TempDir>,
}

impl Sandbox {
    /// An error says why commands can't be confined here, and how to mend that. `home` is the
    /// agent's own folder, and must exist.
    pub async fn start(mut policy: Policy, workspace: &Workspace, home: &Path) -> Result<Self> {
        let home = dunce::canonicalize(home)?;
        let stand_in = home.join("sandbox-stand-in");
        let launcher = Launcher::find(workspace.root(), &stand_in)?;
        std::fs::write(&stand_in, STAND_IN)
            .with_context(|| format!("cannot write {}", stand_in.display()))?;
        policy.hidden.extend(nearby::env_files(workspace.root()));
        let sandbox = Self { policy: policy.into(), launcher, home };
        sandbox.probe(workspace, &stand_in).await?;
        Ok(sandbox)
    }

    /// Looks through the whole workspace. Take one before each command.
    pub async fn survey(&self, workspace: &Workspace) -> Result<Survey> {
        let (root, policy) = (workspace.root().to_owned(), self.policy.clone());
        in_background(move |_| Ok(Survey::take(&root, &policy))).await
    }

    /// As [`Workspace::run_watched`], but confined. If that can't be done, nothing runs.
    pub async fn run(
        &self,
        command: &str,
        survey: &Survey,
        access: Access,
        timeout: Duration,
        show: impl Fn(&str),
    ) -> Result<String> {
        self.check_workspace(survey)?;
        let Launch { mut command, _temporary } = self.launcher.launch(command, survey, access)?;
        // A refusal is known by the system's words for it, so those must not be translated.
        command.env("LANGUAGE", "C");
        Workspace::open(&survey.root)?.run_shell(command, timeout, show).await
    }

    /// Whether a file tool is about to write where no command may.
    pub async fn guards(&self, change: &Change) -> Result<bool> {
        let root = change.workspace.root();
        let path = Path::new(change.path());
        // A `HEAD` and a few more files make any folder a repository, with settings of its own.
        let has_head = |folder: &Path| root.join(folder).join("HEAD").is_file();
        Ok(path.iter().any(|name| survey::is_named(name, &self.policy) || name == "HEAD")
            || path.ancestors().any(has_head)
            || self.survey(&change.workspace).await?.guards(&root.join(path)))
    }

    /// The program may be installed and still be refused by the kernel, so we try it. And we see
    /// that it really confines, by looking for a file that should be out of sight.
    async fn probe(&self, workspace: &Workspace, hidden_file: &Path) -> Result<()> {
        let survey = Survey::outside(workspace.root(), &self.policy);
        self.check_workspace(&survey)?;
        let file = shlex::try_quote(&hidden_file.to_string_lossy())?.into_owned();
        let test = format!("test -r {file} || echo confined");
        let said = match self.run(&test, &survey, Access::Read, PROBE_PATIENCE, |_| {}).await {
            Ok(output) if output.lines().any(|line| line == "confined") => return Ok(()),
            Ok(_) => "it ran, but did not confine a test command".to_owned(),
            Err(error) => one_line(&format!("{error:#}"), 300),
        };
        bail!("{} does not work here: {said}\n{}", Launcher::NAME, Launcher::CURE)
    }

    /// There are folders in which to write at all is to get out.
    fn check_workspace(&self, survey: &Survey) -> Result<()> {
        const CURE: &str = "Pick a project's folder with -C";
        let user_home = std::env::home_dir().and_then(|it| dunce::canonicalize(it).ok());
        ensure!(
            !user_home.is_some_and(|it| it.starts_with(&survey.root)),
            "the workspace holds your home folder, whose start-up files run unconfined. {CURE}"
        );
        let mut hidden = survey.hidden.iter().chain([&self.home]);
        if let Some(folder) = hidden.find(|it| survey.root.starts_with(it)) {
            bail!("the workspace is in {}, which commands must not read. {CURE}", folder.display());
        }
        Ok(())
    }
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
enum Launcher {}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
impl Launcher {
    const NAME: &str = "the sandbox";
    const CURE: &str = "On Windows, run the agent in WSL 2, with bubblewrap installed there.";

    fn find(_root: &Path, _stand_in: &Path) -> Result<Self> {
        bail!("there is no sandbox for {}. {}", std::env::consts::OS, Self::CURE)
    }

    fn launch(&self, _: &str, _: &Survey, _: Access) -> Result<Launch> {
        match *self {}
    }
}
