//! What a subagent may do. It never has more than its parent, and no file that defines one can add
//! to that.

use super::definition::{Definition, Source};
use crate::permissions::Grants;
use crate::sandbox;
use crate::tool::Reach;
use anyhow::{Result, ensure};

/// A subagent can't make jobs or save notes, since its parent would not see those. Nor does it have
/// `Control`, so it can neither speak for a plan nor start subagents of its own.
const FOR_A_SUBAGENT: &[Reach] = &[
    Reach::Nothing,
    Reach::Workspace,
    Reach::Network,
    Reach::SearchMemory,
    Reach::Groups,
    Reach::Shell,
    Reach::Accounts,
];

/// `tool_names` are those of the parent's tools.
///
/// All that limits the parent is copied: its flags, its phase and its quota. The answers "always" and
/// the allowed hosts are shared, so the user is not asked twice.
pub fn for_subagent(
    parents: &Grants,
    definition: &Definition,
    tool_names: &[String],
) -> Result<Grants> {
    let mut names = tool_names.to_vec();
    names.retain(|name| definition.allows(name));
    let wants_tools = definition
        .tools
        .as_ref()
        .is_some_and(|list| !list.is_empty());
    ensure!(
        !wants_tools || !names.is_empty(),
        "{}'s file names no tool that we have.",
        definition.name
    );
    // With a sandbox, our built-in agents also get its commands. Their definitions leave those out,
    // because without a sandbox the same name would be the unconfined shell.
    let has_sandbox = parents.named_hosts.is_some();
    if definition.source == Source::BuiltIn && has_sandbox {
        names.push(sandbox::tool::NAME.to_owned());
    }

    let mut grants = parents.clone();
    grants.reach.retain(|reach| FOR_A_SUBAGENT.contains(reach));
    grants.subagent_tools = Some(names);
    grants.is_a_reader = !definition.allows("write_file") && !definition.allows("edit_file");
    Ok(grants)
}
