//! Runs a command that the operating system confines. It has no network, no sockets of the host,
//! no sight of other processes and no capabilities. It may write in a temporary folder of its own,
//! and perhaps in the workspace. Outside the workspace it sees only what a build needs, and nowhere
//! does it see a secret place. The rest is for a [`Policy`] to say.
//!
//! * `policy`: what a caller decides.
//! * `view`, `toolchains`: what is shown outside the workspace.
//! * `walk`, `protections`: which paths are read-only or hidden at this moment.
//! * `git`: the paths that a repository's settings lead to.
//! * `uncovered`: a secret that is saved while a command runs.
//! * `bubblewrap`, `seccomp`, `stand_ins`, `git_index`: the launch on Linux.
//! * `seatbelt`: the launch on macOS.

#[cfg(target_os = "linux")]
mod bubblewrap;
mod git;
#[cfg(target_os = "linux")]
mod git_index;
mod policy;
mod protections;
#[cfg(any(target_os = "macos", test))]
mod seatbelt;
#[cfg(target_os = "linux")]
mod seccomp;
#[cfg(target_os = "linux")]
mod stand_ins;
mod toolchains;
mod uncovered;
mod view;
mod walk;

pub use policy::{Access, Policy};
pub use protections::Protections;

#[cfg(target_os = "linux")]
use bubblewrap::Launcher;
#[cfg(target_os = "macos")]
use seatbelt::Launcher;

use anyhow::{Result, anyhow, bail, ensure};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use tasks::in_background;
use text::{name_some, one_line};
use tokio::process::Command;
use uncovered::Watch;
use view::View;
use workspace_files::{Change, Workspace, printable};

const PROBE_PATIENCE: Duration = Duration::from_secs(10);

pub struct Sandbox {
    policy: Arc<Policy>,
    view: Arc<View>,
    launcher: Launcher,
    home: PathBuf,
}

impl Sandbox {
    /// An error says why commands can't be confined here, and how to mend that. `home` is the
    /// agent's own folder, and must have the database in it.
    pub async fn start(policy: Policy, workspace: &Workspace, home: &Path) -> Result<Self> {
        let home = dunce::canonicalize(home)?;
        let launcher = Launcher::find(workspace.root())?;
        let view = View::find(workspace.root(), &policy).into();
        let sandbox = Self {
            policy: policy.into(),
            view,
            launcher,
            home,
        };
        sandbox.probe(workspace).await?;
        Ok(sandbox)
    }

    /// The repository that the workspace is a part of, if commands see no more of it than its history.
    pub fn larger_repository(&self) -> Option<&Path> {
        self.view.larger_repository.as_deref()
    }

    /// Looks through the whole workspace. Take one before each command.
    pub async fn find_protections(&self, workspace: &Workspace) -> Result<Protections> {
        let root = workspace.root().to_owned();
        let policy = self.policy.clone();
        let view = self.view.clone();
        in_background(move |_| Ok(Protections::find(&root, &policy, &view))).await
    }

    /// As [`shell_runner::run`], but confined. If that can't be done, nothing runs.
    pub async fn run(
        &self,
        command: &str,
        protections: &Protections,
        access: Access,
        timeout: Duration,
        show: impl Fn(&str),
    ) -> Result<String> {
        self.check_workspace(protections)?;
        let workspace = Workspace::open(&protections.root)?;
        let watch = Watch::over(
            protections
                .hidden_in(&self.view)
                .chain(&protections.cleaned)
                .cloned(),
        );
        let (mut shell, launch) = self
            .launcher
            .launch(command, protections, &self.view, access)?;
        set_variables(&mut shell, &protections.root);
        let result = tokio::select! {
            result = shell_runner::run_prepared(workspace.root(), shell, timeout, &show) => result,
            () = watch.until_replaced() => Err(anyhow!("a hidden file was replaced, so it was stopped.")),
        };

        let replaced = watch.replaced();
        if !replaced.is_empty() {
            show("");
            replaced
                .iter()
                .for_each(|file| uncovered::hide_from_now_on(file));
            bail!(
                "{} was saved while the command ran, so the sandbox could no longer hide it. The \
                 command was stopped, and its output is withheld. Run it again.",
                names(&replaced, &protections.root)
            );
        }
        let secret_files = self.secrets_after(protections).await?;
        let missed = launch.missed();
        let finish = |output: String| {
            let output = watch.without_secrets(output, &secret_files);
            if missed.is_empty() {
                return output;
            }
            format!(
                "{}\n[The sandbox hides {}. The command read a line of comment in place of that, \
                 so a copy, an archive or a build that it made lacks the real content]",
                output.trim_end(),
                names(&missed, &protections.root)
            )
        };
        result
            .map(finish)
            .map_err(|error| anyhow!(finish(format!("{error:#}"))))
    }

    /// Whether a file tool is about to write where no command may.
    pub async fn guards(&self, change: &Change) -> Result<bool> {
        let root = change.workspace().root();
        let path = Path::new(change.path());
        // A `HEAD` and a few more files make any folder a repository, with settings of its own.
        let has_head = |folder: &Path| root.join(folder).join("HEAD").is_file();
        Ok(path
            .iter()
            .any(|name| walk::is_named(name, &self.policy) || name == "HEAD")
            || path.ancestors().any(has_head)
            || self
                .find_protections(change.workspace())
                .await?
                .guards(&root.join(path)))
    }

    /// The protected paths that have been made, moved or replaced by the command that `protections` were found for.
    pub async fn changes_since(&self, protections: Protections) -> Result<Vec<String>> {
        let policy = self.policy.clone();
        let view = self.view.clone();
        in_background(move |_| {
            Ok(protections
                .afterwards(&policy, &view)
                .changes_since(&protections))
        })
        .await
    }

    async fn secrets_after(&self, protections: &Protections) -> Result<Vec<PathBuf>> {
        let protections = protections.clone();
        let policy = self.policy.clone();
        in_background(move |_| Ok(protections::secrets_after(&protections, &policy))).await
    }

    /// The program may be installed and still be refused by the kernel, so we try it. And we see
    /// that it really confines, by looking for a file that should be out of sight.
    async fn probe(&self, workspace: &Workspace) -> Result<()> {
        let protections = Protections::outside(workspace.root(), &self.policy, &self.view);
        self.check_workspace(&protections)?;
        let home = shlex::try_quote(&self.home.to_string_lossy())?.into_owned();
        let test = format!("test -r {home}/agent.db || echo confined");
        let (shell, _launch) =
            self.launcher
                .launch(&test, &protections, &self.view, Access::Read)?;
        let said = match shell_runner::run_prepared(workspace.root(), shell, PROBE_PATIENCE, |_| {})
            .await
        {
            Ok(output) if output.lines().any(|line| line == "confined") => return Ok(()),
            Ok(_) => "it ran, but did not confine a test command".to_owned(),
            Err(error) => one_line(&format!("{error:#}"), 300),
        };
        bail!(
            "{} does not work here: {said}\n{}",
            Launcher::NAME,
            Launcher::CURE
        )
    }

    /// There are folders in which to write at all is to get out.
    fn check_workspace(&self, protections: &Protections) -> Result<()> {
        const CURE: &str = "Pick a project's folder with -C";
        let user_home = std::env::home_dir().and_then(|it| dunce::canonicalize(it).ok());
        ensure!(
            !user_home.is_some_and(|it| it.starts_with(&protections.root)),
            "the workspace holds your home folder, whose start-up files run unconfined. {CURE}"
        );
        let mut hidden = protections.hidden.iter().chain([&self.home]);
        if let Some(folder) = hidden.find(|it| protections.root.starts_with(it)) {
            bail!(
                "the workspace is in {}, which commands must not read. {CURE}",
                folder.display()
            );
        }
        Ok(())
    }
}

fn set_variables(shell: &mut Command, root: &Path) {
    // A refusal is known by the system's words for it, so those must not be translated.
    shell.env("LANGUAGE", "C");
    // The workspace is a mount of its own, and git would not look above that for its repository.
    shell.env("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
    for (name, value) in std::env::vars_os() {
        let text = value.to_string_lossy();
        // With no network, an address with a password in it is of use only to a thief.
        let has_a_secret = text::redaction::redact(&text) != text;
        let is_a_cache = name == "GOCACHE" || name == "XDG_CACHE_HOME";
        if has_a_secret || is_a_cache && !Path::new(&value).starts_with(root) {
            shell.env_remove(name);
        }
    }
}

fn names(paths: &[impl AsRef<Path>], root: &Path) -> String {
    let name = |path: &Path| printable(path.strip_prefix(root).unwrap_or(path));
    name_some(
        &Vec::from_iter(paths.iter().map(|path| name(path.as_ref()))),
        10,
    )
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
enum Launcher {}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
impl Launcher {
    const NAME: &str = "the sandbox";
    const CURE: &str = "On Windows, run the agent in WSL 2, with bubblewrap installed there.";

    fn find(_root: &Path) -> Result<Self> {
        bail!(
            "there is no sandbox for {}. {}",
            std::env::consts::OS,
            Self::CURE
        )
    }

    fn launch(&self, _: &str, _: &Protections, _: &View, _: Access) -> Result<(Command, Self)> {
        match *self {}
    }

    fn missed(&self) -> Vec<PathBuf> {
        match *self {}
    }
}
