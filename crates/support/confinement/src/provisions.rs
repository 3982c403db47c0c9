//! What a command is given besides the view and the workspace: caches, a network, and a way to commit.
//! Each needs a mount or a namespace, so only Linux has them.

use crate::bubblewrap::Launcher;
use crate::caches::Caches;
use crate::commits::history::History;
use crate::commits::import::Pending;
use crate::commits::plumbing::{Git, private_folder};
use crate::policy::{Access, Network, Policy};
use crate::setup::{Mount, Setup};
use crate::view::View;
use anyhow::Result;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

pub struct Provider {
    launcher: Arc<Launcher>,
    view: Arc<View>,
    policy: Arc<Policy>,
    home: PathBuf,
    /// By workspace.
    histories: Mutex<HashMap<PathBuf, History>>,
}

/// What must last as long as the command does.
#[derive(Default)]
pub struct Provisions {
    commits: Option<Pending>,
    _empty_folder: Option<tempfile::TempDir>,
}

impl Provider {
    pub fn new(
        launcher: &Arc<Launcher>,
        view: &Arc<View>,
        policy: &Arc<Policy>,
        home: &Path,
    ) -> Self {
        Self {
            launcher: launcher.clone(),
            view: view.clone(),
            policy: policy.clone(),
            home: home.into(),
            histories: Mutex::default(),
        }
    }

    /// Call before a command that later ones must be able to reach.
    pub fn share_network(&self, setup: &Setup) -> Result<()> {
        let Network::Private(network) = &setup.terms.network else {
            return Ok(());
        };
        network.make_once(setup.terms.access == Access::Write, || {
            self.launcher.make_network(&setup.protections.root)
        })
    }

    /// Adds the mounts to `setup`. This may take seconds.
    pub fn provide(&self, setup: &mut Setup, may_commit: bool) -> Result<Provisions> {
        let root = &setup.protections.root;
        let may_download = matches!(setup.terms.network, Network::Open);
        setup.mounts = Caches::of(root, &self.home).mounts(
            setup.terms.access,
            may_download,
            root,
            &self.view,
        )?;

        let mut provisions = Provisions::default();
        let hides_files = setup.protections.restricted.hides_anything();
        let real = Git::of_workspace(
            &self.launcher,
            &self.view,
            setup.protections,
            setup.is_contested,
        );
        let Some(real) = real.filter(|_| may_commit || hides_files) else {
            return Ok(provisions);
        };
        let shared_folder = real.repository.folders[0].clone();

        let mut histories = self
            .histories
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let history = histories.entry(root.clone()).or_default();
        let other_objects = if hides_files {
            history.objects(&real)?
        } else {
            None
        };
        if may_commit {
            let objects = other_objects
                .clone()
                .unwrap_or(shared_folder.join("objects"));
            // If git can't read the repository, the command will find that out by itself.
            provisions.commits = Pending::begin(
                real,
                &objects,
                history.unreadable.clone(),
                self.policy.clone(),
            )
            .ok();
        }
        match (&provisions.commits, &other_objects) {
            (Some(commits), _) => setup.mounts.extend(commits.mounts()),
            (None, Some(objects)) => setup.mounts.push(Mount::new(
                objects,
                shared_folder.join("objects"),
                Access::Read,
            )),
            (None, None) => {}
        }
        setup.has_git_copy = provisions.commits.is_some();

        // Git LFS keeps the real contents of large files here.
        let large_files = shared_folder.join("lfs");
        if other_objects.is_some() && large_files.symlink_metadata().is_ok_and(|it| it.is_dir()) {
            let empty = provisions._empty_folder.insert(private_folder()?);
            setup
                .mounts
                .push(Mount::new(empty.path(), large_files, Access::Read));
        }
        Ok(provisions)
    }
}

impl Provisions {
    /// Call when the command has ended. Returns a remark for the model, which is usually empty.
    pub fn finish(self) -> Result<&'static str> {
        self.commits.map_or(Ok(""), Pending::finish)
    }
}
