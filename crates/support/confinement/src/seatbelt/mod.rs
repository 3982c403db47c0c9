//! macOS, where `sandbox-exec` confines a command by the rules in `profile`.
//!
//! This has not been run on a Mac. Only the making of those rules is tested.
#![cfg_attr(not(target_os = "macos"), allow(dead_code))]

mod profile;
#[cfg(test)]
mod tests;

use crate::policy::Network;
use crate::setup::Setup;
use anyhow::{Result, ensure};
use secrets::git_settings::{has_credentials, text_of, without_credentials};
use shell_runner::shell_program;
use std::path::{Path, PathBuf};
use tokio::process::Command;

pub struct Launcher;

/// What must last as long as the command does.
pub struct Launch {
    _temporary: tempfile::TempDir,
}

impl Launch {
    /// A hidden file has no stand-in here. To open one fails.
    pub fn missed(&self) -> Vec<PathBuf> {
        Vec::new()
    }
}

impl Launcher {
    pub const NAME: &str = "sandbox-exec";
    pub const CURE: &str = "It can't start inside another sandbox: use an ordinary terminal.";

    pub fn find(_root: &Path) -> Result<Self> {
        Ok(Self)
    }

    pub fn launch(&self, command: &str, setup: &Setup) -> Result<(Command, Launch)> {
        let Setup {
            protections, view, ..
        } = setup;
        let access = setup.terms.access;
        ensure!(
            matches!(setup.terms.network, Network::Private(_)),
            "on macOS the sandbox can't open the network, so nothing was run. Ask the user to run it"
        );
        let temporary = tempfile::tempdir()?;
        let real = dunce::canonicalize(temporary.path())?;
        let mut sandbox = Command::new("/usr/bin/sandbox-exec");
        sandbox
            .args(profile::arguments(protections, view, access, &real))
            .env("TMPDIR", &real);
        sandbox.env("GOCACHE", real.join("go-build"));
        // Apple's git, python3 and cc start through xcrun, which keeps a cache of their paths. It
        // can't have the user's, since unconfined programs obey that.
        sandbox.env("xcrun_db", real.join("xcrun_db"));
        // No file can be put in another's place here, so git is told where its clean settings are.
        if let Some(settings) = view.home.as_ref().map(|home| home.join(".gitconfig"))
            && has_credentials(&settings)
        {
            std::fs::write(
                real.join("gitconfig"),
                without_credentials(&text_of(&settings)),
            )?;
            sandbox.env("GIT_CONFIG_GLOBAL", real.join("gitconfig"));
        }
        sandbox.args([shell_program(), "-c", "--", command]);
        Ok((
            sandbox,
            Launch {
                _temporary: temporary,
            },
        ))
    }
}
