//! A system that has no sandbox. There is no value of this type, so nothing can be launched.

use crate::setup::Setup;
use anyhow::{Result, bail};
use std::path::{Path, PathBuf};
use tokio::process::Command;

pub enum Launcher {}

pub type Launch = Launcher;

impl Launcher {
    pub const NAME: &str = "the sandbox";
    pub const CURE: &str = "On Windows, run the agent in WSL 2, with bubblewrap installed there.";

    pub fn find(_root: &Path) -> Result<Self> {
        bail!(
            "there is no sandbox for {}. {}",
            std::env::consts::OS,
            Self::CURE
        )
    }

    pub fn launch(&self, _: &str, _: &Setup) -> Result<(Command, Launch)> {
        match *self {}
    }

    pub fn missed(&self) -> Vec<PathBuf> {
        match *self {}
    }
}
