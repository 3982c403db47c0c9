//! What a subagent may do. It never has more grants than its parent, and the file that defines it
//! can't add any.

use super::definition::{Definition, Source};
use crate::grants::{Grants, Reach};
use crate::permissions::why_off;
use crate::sandbox;
use crate::state::State;
use crate::tool::Risk;
use anyhow::{Result, ensure};

/// The most that a subagent's tools may reach. It can't make jobs or save notes, since its parent
/// would not see those. It also lacks `Control`, so it can't submit a plan, finish a step of one,
/// or start subagents of its own.
const FOR_A_SUBAGENT: &[Reach] = &[
    Reach::Nothing,
    Reach::Workspace,
    Reach::Network,
    Reach::SearchMemory,
    Reach::Groups,
    Reach::Shell,
    Reach::Accounts,
];

/// Makes a subagent's grants from `parents`. `tool_names` are the names of the parent's tools.
///
/// Everything that limits the parent is copied: its flags, its phase and its quota. The answers
/// "always" and the allowed hosts are shared, so the user is not asked twice.
pub fn for_subagent(
    parents: &Grants,
    definition: &Definition,
    tool_names: &[String],
) -> Result<Grants> {
    let mut names = tool_names.to_vec();
    names.retain(|name| definition.allows(name));
    // An empty list asks for no tools. A list that leaves the agent none is probably a mistake.
    let wants_tools = definition
        .tools
        .as_ref()
        .is_some_and(|list| !list.is_empty());
    ensure!(
        !wants_tools || !names.is_empty(),
        "{}'s file names no tool that we have.",
        definition.name
    );
    // With a sandbox, the built-in agents also get the confined `run_command`. The definitions of
    // the agents that only read leave it out, because without a sandbox that name means the
    // unconfined shell.
    if definition.source == Source::BuiltIn && parents.has_sandbox() {
        names.push(sandbox::tool::NAME.to_owned());
    }

    let mut grants = parents.clone();
    grants.reach.retain(|reach| FOR_A_SUBAGENT.contains(reach));
    grants.subagent_tools = Some(names);
    grants.is_a_reader = !definition.allows("write_file") && !definition.allows("edit_file");
    Ok(grants)
}

/// Whether any tool that is switched on for the subagent can change something.
pub fn can_write(state: &State) -> bool {
    let grants = &state.grants;
    let mut switched_on = state
        .registry
        .tools
        .iter()
        .filter(|tool| why_off(tool, grants).is_none());
    switched_on.any(|tool| grants.risk_of(tool) != Risk::Read)
}
