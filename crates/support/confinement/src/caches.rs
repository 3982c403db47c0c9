//! Each workspace has caches of its own, in the agent's folder. Builds stay quick, and what a command
//! puts in a cache can't reach the user's own builds, or another workspace's.

use crate::policy::Access;
use crate::setup::Mount;
use crate::view::View;
use anyhow::{Context, Result};
use ring::digest::{SHA256, digest};
use std::path::{Path, PathBuf};
use tokio::process::Command;

/// Where a command finds its caches. Nothing is mounted below it, so no link in it can mislead us.
const PLACE: &str = "/tmp/.cache";

/// The variables that tell a tool where its cache is.
const VARIABLES: &[&str] = &[
    "CCACHE_DIR",
    "DENO_DIR",
    "GOCACHE",
    "GRADLE_USER_HOME",
    "PIP_CACHE_DIR",
    "PRE_COMMIT_HOME",
    "UV_CACHE_DIR",
    "YARN_CACHE_FOLDER",
    "npm_config_cache",
    "pnpm_config_store_dir",
];

/// The stores of downloaded packages: the usual place in the home folder, then the variable that
/// moves it, and the path from that variable's value.
const STORES: &[(&str, &str, &str)] = &[
    (".cargo/git", "CARGO_HOME", "git"),
    (".cargo/registry", "CARGO_HOME", "registry"),
    (".m2/repository", "", ""),
    (".nuget/packages", "NUGET_PACKAGES", ""),
    ("go/pkg", "GOPATH", "pkg"),
];

pub struct Caches(PathBuf);

impl Caches {
    pub fn of(root: &Path, home: &Path) -> Self {
        let hash = digest(&SHA256, root.as_os_str().as_encoded_bytes());
        let name = String::from_iter(hash.as_ref()[..8].iter().map(|byte| format!("{byte:02x}")));
        Self(home.join("caches").join(name))
    }

    /// A command reads the user's own store of packages, until one that `may_download` has filled the
    /// workspace's. Only such a command can write to a store.
    pub fn mounts(
        &self,
        access: Access,
        may_download: bool,
        root: &Path,
        view: &View,
    ) -> Result<Vec<Mount>> {
        let mut mounts = Vec::new();
        if access == Access::Write {
            mounts.push(Mount::new(self.make("tools")?, PLACE, Access::Write));
        }
        for (usual, variable, rest) in STORES {
            let Some(place) =
                place_of(usual, variable, rest, view).filter(|it| !it.starts_with(root))
            else {
                continue;
            };
            let name = usual.replace('/', "-");
            let own = self.0.join(&name);
            if may_download {
                mounts.push(Mount::new(self.make(&name)?, place, Access::Write));
            } else if own
                .read_dir()
                .is_ok_and(|mut entries| entries.next().is_some())
            {
                mounts.push(Mount::new(own, place, Access::Read));
            }
        }
        Ok(mounts)
    }

    fn make(&self, name: &str) -> Result<PathBuf> {
        let folder = self.0.join(name);
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make {}", folder.display()))?;
        Ok(folder)
    }
}

/// Points each tool to its cache, unless the user keeps that in the workspace.
pub fn set_variables(shell: &mut Command, root: &Path) {
    // Cargo builds in the workspace, unless the user has named another folder.
    let moved = ["CARGO_TARGET_DIR"]
        .iter()
        .filter(|name| std::env::var_os(name).is_some());
    for name in VARIABLES.iter().chain(moved) {
        if !std::env::var_os(name).is_some_and(|value| root.join(value).starts_with(root)) {
            shell.env(name, Path::new(PLACE).join(name.to_lowercase()));
        }
    }
}

/// `None` if nothing can be mounted there.
fn place_of(usual: &str, variable: &str, rest: &str, view: &View) -> Option<PathBuf> {
    let moved = std::env::var_os(variable).filter(|_| !variable.is_empty());
    let place = match moved.map(PathBuf::from).filter(|it| it.is_absolute()) {
        Some(folder) => folder.join(rest),
        None => view.home.as_ref()?.join(usual),
    };
    match dunce::canonicalize(&place) {
        Ok(real) if view.shows(&real) => Some(real),
        // No folder can be made for it inside one that is shown, and so is read-only.
        _ => (!view.shows(&place)).then_some(place),
    }
}
