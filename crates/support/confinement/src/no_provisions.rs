//! Stands in for `provisions` where a command can't be given mounts or a network.

use crate::policy::Policy;
use crate::setup::Setup;
use crate::view::View;
use anyhow::Result;
use std::path::Path;
use std::sync::Arc;

pub struct Provider;

pub struct Provisions;

impl Provider {
    pub fn new<Launcher>(_: &Arc<Launcher>, _: &Arc<View>, _: &Arc<Policy>, _: &Path) -> Self {
        Self
    }

    pub fn share_network(&self, _: &Setup) -> Result<()> {
        Ok(())
    }

    pub fn provide(&self, _: &mut Setup, _may_commit: bool) -> Result<Provisions> {
        Ok(Provisions)
    }
}

impl Provisions {
    pub fn finish(self) -> Result<&'static str> {
        Ok("")
    }
}
