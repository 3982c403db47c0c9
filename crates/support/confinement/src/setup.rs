//! All that a launcher needs to know about one command.

use crate::policy::{Access, Network, Terms};
use crate::protections::Protections;
use crate::view::View;
use std::path::PathBuf;

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Setup<'a> {
    pub protections: &'a Protections,
    pub view: &'a View,
    pub terms: Terms,
    /// False for a program of our own, which must not meet anything that a command has written.
    pub shows_workspace: bool,
    /// They cover the view and the workspace, and are themselves covered where there is a secret.
    pub mounts: Vec<Mount>,
    /// Whether those put a copy in the place of git's folder.
    pub has_git_copy: bool,
    /// Whether a background command may be moving files in the workspace at this moment.
    pub is_contested: bool,
}

/// Shows the file or folder `source` at the path `target`.
#[derive(Clone)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub struct Mount {
    pub source: PathBuf,
    pub target: PathBuf,
    pub access: Access,
}

#[cfg(target_os = "linux")]
impl Mount {
    pub fn new(source: impl Into<PathBuf>, target: impl Into<PathBuf>, access: Access) -> Self {
        Self {
            source: source.into(),
            target: target.into(),
            access,
        }
    }
}

impl<'a> Setup<'a> {
    /// With a workspace that can only be read, and a network of its own.
    pub fn new(protections: &'a Protections, view: &'a View) -> Self {
        Self {
            protections,
            view,
            terms: Terms {
                access: Access::Read,
                network: Network::Private(Default::default()),
            },
            shows_workspace: true,
            mounts: Vec::new(),
            has_git_copy: false,
            is_contested: false,
        }
    }
}
