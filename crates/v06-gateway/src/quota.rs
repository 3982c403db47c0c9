//! A share of the tokens and the disk. The loop asks it, and the gateway knows how large it is.

use anyhow::Result;
use workspace_files::Change;

#[async_trait::async_trait(?Send)]
pub trait Quota {
    /// Fails if there are no tokens left today.
    fn check_tokens(&self) -> Result<()>;

    fn charge_tokens(&self, tokens: usize);

    /// Fails if there is no room for this change.
    async fn check_disk(&self, change: &Change) -> Result<()>;
}
