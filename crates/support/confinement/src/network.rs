//! A network that several commands share, so that one can reach the server that another has started.
//! It has only a loopback of its own. On Linux it is a network namespace, which lasts as long as a
//! file that names it is open.

use anyhow::Result;
use std::fs::File;
use std::sync::{Arc, OnceLock};

/// Clones are the same network. It is made only when a command is to run in the background. Until
/// then there is nothing to share, and each command gets a new one.
#[derive(Clone, Default)]
pub struct PrivateNetwork {
    for_writers: Arc<OnceLock<Namespaces>>,
    /// A command that may only read must not be able to have a server write for it.
    for_readers: Arc<OnceLock<Namespaces>>,
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Namespaces {
    /// The one that owns the network. Only from inside it can the network be joined.
    pub user: File,
    pub network: File,
}

#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
impl PrivateNetwork {
    pub(crate) fn get(&self, may_write: bool) -> Option<&Namespaces> {
        self.place(may_write).get()
    }

    pub(crate) fn make_once(
        &self,
        may_write: bool,
        make: impl FnOnce() -> Result<Namespaces>,
    ) -> Result<()> {
        if self.get(may_write).is_none() {
            _ = self.place(may_write).set(make()?);
        }
        Ok(())
    }

    fn place(&self, may_write: bool) -> &OnceLock<Namespaces> {
        if may_write {
            &self.for_writers
        } else {
            &self.for_readers
        }
    }
}
