//! Whether a call has the user's permission. That is decided here, and nowhere else. A call that
//! has it can still fail for other reasons, such as a limit or a bad path.
//!
//! [`decide`] is a pure function: it asks nobody, changes nothing, and goes only by its arguments.
//! So all of its rules can be tested as a table.

#[cfg(test)]
pub mod tests;

use crate::grants::{Grants, Phase};
use crate::tool::{Action, Risk, Tool};
use web_client::{Web, is_plainly_local};

#[derive(Debug, PartialEq)]
pub enum Decision {
    /// Run it with no question.
    Run,
    /// Ask first. `--yes` answers this question.
    Ask { offer_always: bool },
    /// Ask first, and take only a person's answer.
    AskAPerson,
    /// Don't run it, and give the model this reason.
    Refuse(String),
}

/// The first rule that fits the call decides.
pub fn decide(tool: &Tool, action: &Action, grants: &Grants) -> Decision {
    let name = &tool.spec.name;
    if let Some(reason) = why_off(tool, grants) {
        return Decision::Refuse(format!("not run: `{name}` is switched off ({reason})."));
    }
    if action.needs_a_person {
        return Decision::AskAPerson;
    }
    // If `--yes` could answer this, a run that nobody watches would have no guard at all.
    if action
        .address
        .as_ref()
        .is_some_and(|address| !may_fetch(address, grants))
    {
        return Decision::AskAPerson;
    }
    match tool.risk {
        Risk::Read => Decision::Run,
        _ if grants
            .job_grant
            .allows(action.change.as_ref(), action.post.as_ref()) =>
        {
            Decision::Run
        }
        Risk::Write if grants.is_always_allowed(name) => Decision::Run,
        Risk::Write if action.change.is_some() && grants.phase.approves_changes() => Decision::Run,
        Risk::Write => Decision::Ask { offer_always: true },
        Risk::External => Decision::Ask {
            offer_always: false,
        },
    }
}

/// Why a tool is switched off, if it is. This part of the decision needs no call, so it also says
/// which tools the model is told of.
pub fn why_off(tool: &Tool, grants: &Grants) -> Option<String> {
    let name = &tool.spec.name;
    if let Some(other) = &tool.goes_with {
        return why_off(other, grants);
    }
    if !grants.covers(tool) {
        return Some("it is not granted to this conversation".into());
    }
    if let Some(phase) = tool.phase {
        return (phase != grants.phase).then(|| "it belongs to a phase of a plan".into());
    }
    if grants.phase == Phase::Planning && tool.risk != Risk::Read {
        return Some("plan mode is read-only".into());
    }
    if !grants.includes(name) && !tool.leads_to_others {
        return Some("not in --tools".into());
    }
    if tool.risk == Risk::External && !grants.allowed.contains(name) {
        return Some(format!("needs --allow {name}"));
    }
    None
}

/// Whether `address` can be fetched with no question.
///
/// A fetch looks like a read, but its address is a message to whoever runs the host. A page can
/// tell the model to fetch `https://example.com/?q=` followed by your files. So the model may
/// compose an address only on a host that the user has named. An address that it has copied whole
/// holds nothing of yours.
pub fn may_fetch(address: &str, grants: &Grants) -> bool {
    let Ok(host) = Web::host_of(address) else {
        return true; // nothing is sent, and the fetch tells the model what is wrong
    };
    grants.addresses.has_host(&host)
        || grants.addresses.has_seen(address)
        // The fetch will refuse this one, whatever the user would answer.
        || is_plainly_local(address)
}

/// Whether a fetch of `first` may follow a redirect to `next`.
pub fn may_follow(first: &str, next: &str, grants: &Grants) -> bool {
    if may_fetch(next, grants) {
        return true;
    }
    // Many sites redirect to wherever their address says, so the model could have composed `next`.
    let is_composed = !grants.addresses.has_seen(first);
    let stays_on_the_site = may_fetch(first, grants) && web_client::is_same_site(first, next);
    !is_composed || stays_on_the_site
}

impl Grants {
    /// Whether the conversation has `tool` at all. If not, no flag and no answer can give it.
    pub fn covers(&self, tool: &Tool) -> bool {
        self.reach.contains(&tool.reach)
    }
}
