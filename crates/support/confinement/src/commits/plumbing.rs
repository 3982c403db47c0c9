//! Runs git for our own purposes. A repository may be one that a command has made, with settings that
//! name any program. So this git is confined too, and it does not even see the workspace.

use crate::bubblewrap::Launcher;
use crate::git::Repository;
use crate::policy::Access;
use crate::protections::Protections;
use crate::setup::{Mount, Setup};
use crate::view::View;
use anyhow::{Context, Result, ensure};
use std::fs::File;
use std::io::{Read, Seek, Write};
use std::sync::Arc;

/// `/dev/shm` is an empty folder, which stands in for the working tree.
const PRELUDE: &str = r#"cd /dev/shm; git() {
    timeout -s KILL 120 git -c core.hooksPath=/dev/null -c core.fsmonitor=false "$@"
}"#;
const MAX_OUTPUT_BYTES: u64 = 512 << 20;

#[derive(Clone)]
pub struct Git {
    launcher: Arc<Launcher>,
    view: Arc<View>,
    pub protections: Protections,
    pub repository: Repository,
    pub mounts: Vec<Mount>,
    is_contested: bool,
}

impl Git {
    /// For the real repository, which it may change. `None` if there is none that we can use.
    pub fn of_workspace(
        launcher: &Arc<Launcher>,
        view: &Arc<View>,
        protections: &Protections,
        is_contested: bool,
    ) -> Option<Self> {
        let repository = protections.repository.clone()?;
        let objects = repository.folders.first()?.join("objects");
        objects.symlink_metadata().ok().filter(|it| it.is_dir())?;
        let mounts = repository
            .folders
            .iter()
            .map(|it| Mount::new(it, it, Access::Write));
        Some(Self {
            launcher: launcher.clone(),
            view: view.clone(),
            protections: protections.clone(),
            mounts: mounts.collect(),
            repository,
            is_contested,
        })
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Runs a shell `script` that is given `input`, and returns what it prints.
    pub fn run(&self, script: &str, input: impl AsRef<[u8]>) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        let printed = self.run_on_files(script, file_of(input.as_ref())?)?;
        ensure!(
            printed.metadata()?.len() <= MAX_OUTPUT_BYTES,
            "the repository is too large"
        );
        printed.take(MAX_OUTPUT_BYTES).read_to_end(&mut output)?;
        Ok(output)
    }

    pub fn lines(&self, script: &str, input: impl AsRef<[u8]>) -> Result<Vec<String>> {
        let output = self.run(script, input)?;
        Ok(String::from_utf8_lossy(&output)
            .lines()
            .map(str::to_owned)
            .collect())
    }

    /// The same, for more than should be held in memory.
    pub fn run_on_files(&self, script: &str, input: File) -> Result<File> {
        let setup = Setup {
            shows_workspace: false,
            mounts: self.mounts.clone(),
            is_contested: self.is_contested,
            ..Setup::new(&self.protections, &self.view)
        };
        let (mut shell, _launch) = self
            .launcher
            .launch(&format!("{PRELUDE}\n{script}"), &setup)?;
        shell_runner::remove_secrets(&mut shell);
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy();
            if text.starts_with("GIT_") && !text.starts_with("GIT_CONFIG") {
                shell.env_remove(name);
            }
        }
        shell.env(
            "GIT_DIR",
            self.repository
                .folders
                .last()
                .context("there is no repository")?,
        );
        shell.envs([
            ("GIT_WORK_TREE", "/dev/shm"),
            ("GIT_NO_REPLACE_OBJECTS", "1"),
            ("LANGUAGE", "C"),
        ]);

        let mut output = tempfile::tempfile()?;
        let mut shell = shell.into_std();
        // In a group of its own, Ctrl-C can't stop it with one of git's locks held.
        std::os::unix::process::CommandExt::process_group(&mut shell, 0);
        let ended = shell
            .current_dir("/")
            .stdin(input)
            .stdout(output.try_clone()?)
            .output()?;
        let said = text::one_line(&String::from_utf8_lossy(&ended.stderr), 300);
        ensure!(ended.status.success(), "git failed: {said}");
        output.rewind()?;
        Ok(output)
    }
}

pub fn file_of(bytes: &[u8]) -> Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind()?;
    Ok(file)
}

/// A temporary folder that only we can read.
pub fn private_folder() -> Result<tempfile::TempDir> {
    let permissions = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    let folder = tempfile::Builder::new().permissions(permissions).tempdir();
    folder.context("cannot make a temporary folder")
}
