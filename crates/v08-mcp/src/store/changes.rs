//! Which files were changed. This goes by the stored calls, never by what the model says, so it is
//! right after a crash too.

use super::session::Session;
use anyhow::Result;
use common::Role;
use std::collections::BTreeSet;

impl Session {
    /// Since the message `from`.
    pub fn files_changed(&self, from: usize) -> Result<BTreeSet<String>> {
        let since = self.originals()?.into_iter().skip(from);
        let children = self.children(from)?.into_iter();
        let since = since.chain(children.flat_map(|child| child.messages));
        let mut files = BTreeSet::new();
        // A group is a reply, and then the results of its calls.
        for group in Vec::from_iter(since).chunk_by(|_, next| next.role == Role::Tool) {
            for (call, result) in group[0].calls.iter().zip(&group[1..]) {
                if ["write_file", "edit_file"].contains(&&*call.name) && !result.is_failure() {
                    let arguments = call.parse_arguments().unwrap_or_default();
                    files.extend(arguments["path"].as_str().map(str::to_owned));
                }
            }
        }
        Ok(files)
    }
}
