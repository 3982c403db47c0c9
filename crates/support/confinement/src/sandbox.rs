//! All that a caller can do.

use crate::oversight::Oversight;
use crate::policy::{Access, Network, Policy, Terms};
use crate::protections::Protections;
use crate::setup::Setup;
use crate::system::{Launcher, Provider, Provisions};
use crate::uncovered::Watch;
use crate::view::View;
use crate::walk;
use anyhow::{Result, anyhow, bail, ensure};
use secrets::secret_places::users_homes;
use shell_runner::{Background, Guard};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;
use tasks::{in_background, to_the_end};
use text::one_line;
use tokio::process::Command;
use workspace_files::{Change, Workspace};

const PROBE_PATIENCE: Duration = Duration::from_secs(10);

pub struct Sandbox {
    policy: Arc<Policy>,
    view: Arc<View>,
    launcher: Arc<Launcher>,
    provider: Arc<Provider>,
    home: PathBuf,
    /// The background commands that may write. Each is here for as long as it runs.
    writers: Mutex<Vec<Writer>>,
    /// For each workspace that has had one since it was last checked: what was protected then.
    unchecked: Mutex<HashMap<PathBuf, Protections>>,
}

struct Writer {
    is_running: Weak<()>,
    protections: Protections,
}

/// A command that is ready to start.
struct Prepared {
    shell: Command,
    oversight: Arc<Oversight>,
    provisions: Provisions,
}

impl Sandbox {
    /// An error says why commands can't be confined here, and how to mend that. `home` is the
    /// agent's own folder, and must have the database in it.
    pub async fn start(policy: Policy, workspace: &Workspace, home: &Path) -> Result<Self> {
        let home = dunce::canonicalize(home)?;
        let launcher = Arc::new(Launcher::find(workspace.root())?);
        let view = Arc::new(View::find(workspace.root(), &policy));
        let policy = Arc::new(policy);
        let provider = Arc::new(Provider::new(&launcher, &view, &policy, &home));
        let sandbox = Self {
            policy,
            view,
            launcher,
            provider,
            home,
            writers: Mutex::default(),
            unchecked: Mutex::default(),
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
        terms: Terms,
        timeout: Duration,
        show: impl Fn(&str),
    ) -> Result<String> {
        let Prepared {
            shell,
            oversight,
            provisions,
        } = self.prepare(command, protections, terms, false).await?;
        let result = tokio::select! {
            result = shell_runner::run_prepared(&protections.root, shell, timeout, &show) => result,
            () = oversight.watch.until_replaced() => Err(anyhow!("a hidden file was replaced, so it was stopped.")),
        };
        if let Some(reason) = oversight.uncovered() {
            show("");
            bail!("{reason}. The command was stopped, and its output is withheld. Run it again.");
        }

        let commits = to_the_end(move || provisions.finish()).await;
        let has_worked = result.is_ok();
        let output = result.unwrap_or_else(|error| format!("{error:#}"));
        let output =
            in_background(move |_| Ok(oversight.clean(output, &oversight.protections))).await?;
        let output = match commits {
            Ok("") => output,
            Ok(remark) => format!("{}\n{remark}", output.trim_end()),
            Err(refusal) => bail!("{refusal:#}.\n{output}"),
        };
        if has_worked {
            Ok(output)
        } else {
            Err(anyhow!(output))
        }
    }

    /// As [`Background::start`], but confined. Such a command can't commit.
    pub async fn start_in_background(
        &self,
        command: &str,
        protections: &Protections,
        terms: Terms,
        timeout: Option<Duration>,
    ) -> Result<Background> {
        let may_write = terms.access == Access::Write;
        let Prepared {
            shell,
            oversight,
            provisions,
        } = self.prepare(command, protections, terms, true).await?;
        let is_running = Arc::new(());
        if may_write {
            lock(&self.unchecked)
                .entry(protections.root.clone())
                .or_insert(protections.clone());
            self.writers().push(Writer {
                is_running: Arc::downgrade(&is_running),
                protections: protections.clone(),
            });
        }
        let guard: Arc<dyn Guard> = oversight;
        Background::start_prepared(
            &protections.root,
            shell,
            timeout,
            Some(guard),
            (is_running, provisions),
        )
    }

    async fn prepare(
        &self,
        command: &str,
        protections: &Protections,
        mut terms: Terms,
        is_background: bool,
    ) -> Result<Prepared> {
        self.check_workspace(protections)?;
        let mut protections = protections.clone();
        if protections.restricted.is_read_only(&protections.root) {
            terms.access = Access::Read;
        }
        let rivals = self.writers_in(&protections.root);
        let is_contested = !rivals.is_empty();
        // A repository that is newer than a background command is that command's to change.
        let is_settled = rivals
            .iter()
            .all(|it| it.repository == protections.repository);
        if is_contested || is_background {
            protections.fix_all_folders();
        }
        // A copy of git's folder takes time, so only a command that speaks of git gets one.
        let speaks_of_git = regex::regex!(r"\bgit\b").is_match(command);
        let may_commit =
            speaks_of_git && is_settled && !is_background && terms.access == Access::Write;

        let command = command.to_owned();
        let view = self.view.clone();
        let policy = self.policy.clone();
        let launcher = self.launcher.clone();
        let provider = self.provider.clone();
        in_background(move |_| {
            let watch = Watch::over(
                protections
                    .hidden_in(&view)
                    .chain(&protections.cleaned)
                    .cloned(),
            );
            let mut setup = Setup {
                terms,
                is_contested,
                ..Setup::new(&protections, &view)
            };
            if is_background {
                provider.share_network(&setup)?;
            }
            let provisions = provider.provide(&mut setup, may_commit)?;
            let (mut shell, launch) = launcher.launch(&command, &setup)?;
            set_variables(&mut shell, &setup);
            let oversight = Arc::new(Oversight {
                protections,
                policy,
                watch,
                launch,
            });
            Ok(Prepared {
                shell,
                oversight,
                provisions,
            })
        })
        .await
    }

    /// What each of the background commands that can change `root` began with.
    fn writers_in(&self, root: &Path) -> Vec<Protections> {
        let mut all = Vec::from_iter(self.writers().iter().map(|it| it.protections.clone()));
        all.retain(|it| it.root.starts_with(root) || root.starts_with(&it.root));
        all
    }

    fn writers(&self) -> MutexGuard<'_, Vec<Writer>> {
        let mut writers = lock(&self.writers);
        writers.retain(|writer| writer.is_running.strong_count() > 0);
        writers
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

    /// The same, for all that has happened beside background commands since the last call.
    pub async fn changes_in_background(&self, workspace: &Workspace) -> Result<Vec<String>> {
        let root = workspace.root();
        let Some(before) = lock(&self.unchecked).remove(root) else {
            return Ok(Vec::new());
        };
        let goes_on = !self.writers_in(root).is_empty();
        let now = self.find_protections(workspace).await?;
        let changes = now.changes_since(&before);
        if goes_on {
            lock(&self.unchecked).insert(root.into(), now);
        }
        Ok(changes)
    }

    /// The program may be installed and still be refused by the kernel, so we try it. And we see
    /// that it really confines, by looking for a file that should be out of sight.
    async fn probe(&self, workspace: &Workspace) -> Result<()> {
        let protections = Protections::outside(workspace.root(), &self.policy, &self.view);
        self.check_workspace(&protections)?;
        let home = shlex::try_quote(&self.home.to_string_lossy())?.into_owned();
        let test = format!("test -r {home}/agent.db || echo confined");
        let (shell, _launch) = self
            .launcher
            .launch(&test, &Setup::new(&protections, &self.view))?;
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
        ensure!(
            !users_homes()
                .iter()
                .any(|it| it.starts_with(&protections.root)),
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

fn lock<T>(value: &Mutex<T>) -> MutexGuard<'_, T> {
    value.lock().unwrap_or_else(PoisonError::into_inner)
}

fn set_variables(shell: &mut Command, setup: &Setup) {
    // A refusal is known by the system's words for it, so those must not be translated.
    shell.env("LANGUAGE", "C");
    // The workspace is a mount of its own, and git would not look above that for its repository.
    shell.env("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
    let is_offline = matches!(setup.terms.network, Network::Private(_));
    for (name, value) in std::env::vars_os() {
        let text = value.to_string_lossy();
        let has_a_secret = text::redaction::redact(&text) != text;
        let is_a_cache =
            name == "XDG_CACHE_HOME" && !Path::new(&value).starts_with(&setup.protections.root);
        // A request for a server in the sandbox would be sent to a proxy that is out of reach.
        let is_a_proxy = name.to_string_lossy().to_lowercase().ends_with("_proxy");
        if has_a_secret || is_a_cache || is_a_proxy && is_offline {
            shell.env_remove(name);
        }
    }
}
