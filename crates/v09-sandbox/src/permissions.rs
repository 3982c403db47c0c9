//! Whether a call has the user's permission. That is decided here, and nowhere else. A call that
//! has it can still fail for other reasons, such as a limit or a bad path.
//!
//! [`decide`] is a pure function: it asks nobody, changes nothing, and goes only by its arguments.
//! So all of its rules can be tested as a table.

pub mod by_rule;
#[cfg(test)]
mod rule_tests;
#[cfg(test)]
pub mod tests;

use crate::grants::{Grants, Phase};
use crate::permission_rules::rule::Effect;
use crate::tool::{Action, Risk, Tool};
use web_client::{Web, is_plainly_local};

const NO_WAY_OUT: &str = "not run. Call it again with unconfined: false. Only the user can allow \
                          more, with --allow run_command.";
const ONLY_READING: &str = "not run. You may only read for now. Call it with unconfined: false.";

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
    if let Some(rule) = by_rule::denial(tool, action, grants) {
        return Decision::Refuse(format!(
            "not run. The user has a rule that denies {rule}. Do not try another way."
        ));
    }
    // A fooled model will ask to leave the sandbox too. So that takes a flag, and then a person.
    if action.is_unconfined && grants.is_read_only() {
        return Decision::Refuse(ONLY_READING.into());
    }
    if action.is_unconfined && !grants.allowed.contains(name) {
        return Decision::Refuse(NO_WAY_OUT.into());
    }
    if action.needs_a_person || by_rule::asking(tool, action, grants).is_some() {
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
    match grants.risk_of(tool) {
        Risk::Read => Decision::Run,
        _ if grants
            .job_grant
            .allows(action.change.as_ref(), action.post.as_ref()) =>
        {
            Decision::Run
        }
        _ if by_rule::allows(tool, action, grants) => Decision::Run,
        Risk::Write if grants.is_always_allowed(name) => Decision::Run,
        Risk::Write if action.change.is_some() && grants.phase.approves_changes() => Decision::Run,
        // The user has seen this command in the plan, and it can't leave the sandbox.
        Risk::Write if tool.is_confined && grants.phase == Phase::Check => Decision::Run,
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
    if by_rule::switches_off(tool, grants) {
        return Some("a rule denies it".into());
    }
    if let Some(phase) = tool.phase {
        return (phase != grants.phase).then(|| "it belongs to a phase of a plan".into());
    }
    if grants.phase == Phase::Planning && grants.risk_of(tool) != Risk::Read {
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
    if by_rule::has_host(Effect::Allow, &host, grants) {
        return true;
    }
    // A page could offer one link for each letter, and the model's choices would spell out a
    // secret. So under the sandbox only the host counts, and any other host is asked about.
    if let Some(named) = &grants.named_hosts {
        return named.contains(&host) || grants.addresses.is_allowed_by_flag(&host);
    }
    grants.addresses.has_host(&host)
        || grants.addresses.has_seen(address)
        // The fetch will refuse this one, whatever the user would answer.
        || is_plainly_local(address)
}

/// Whether a fetch of `first` may follow a redirect to `next`.
pub fn may_follow(first: &str, next: &str, grants: &Grants) -> bool {
    if Web::host_of(next).is_ok_and(|host| by_rule::has_host(Effect::Deny, &host, grants)) {
        return false;
    }
    if may_fetch(next, grants) {
        return true;
    }
    if grants.has_sandbox() {
        return false;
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

    /// A confined command can change only what the sandbox lets it, and that may be nothing.
    pub fn risk_of(&self, tool: &Tool) -> Risk {
        if tool.is_confined && self.is_read_only() {
            Risk::Read
        } else {
            tool.risk
        }
    }
}
